#include "backend/cuda/vectors.cuh"
#include "layers/resample/kernels.h"

namespace wick {

Kernel Resample::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

Kernel ResampleGradient::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

}  // namespace wick
