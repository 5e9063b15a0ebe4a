#include "backend/cuda/vectors.cuh"
#include "layers/channelwise/kernels.h"

namespace wick {

Kernel Channelwise::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

Kernel ChainSums::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

Kernel ChainGradient::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

}  // namespace wick
