#include "backend/cpu/vectors.h"
#include "layers/product/kernels.h"

namespace wick {

Kernel Product::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

Kernel SumProduct::cpu(const KernelRequest& request) const {
  return summing_kernel<cpu::Vectors>(*this, request);
}

Kernel GatingGradient::cpu(const KernelRequest& request) const {
  return summing_kernel<cpu::Vectors>(*this, request);
}

}  // namespace wick
