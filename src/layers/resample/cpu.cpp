#include "backend/cpu/vectors.h"
#include "layers/resample/kernels.h"

namespace wick {

Kernel Resample::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

Kernel ResampleGradient::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

}  // namespace wick
