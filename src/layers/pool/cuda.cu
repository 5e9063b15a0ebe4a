#include "backend/cuda/vectors.cuh"
#include "layers/pool/kernels.h"

namespace wick {

Kernel Pool::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

Kernel PoolGradient::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

Kernel PoolMeanGradient::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

}  // namespace wick
