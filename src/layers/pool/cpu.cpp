#include "backend/cpu/vectors.h"
#include "layers/pool/kernels.h"

namespace wick {

Kernel Pool::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

Kernel PoolGradient::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

Kernel PoolMeanGradient::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

}  // namespace wick
