#include "backend/cuda/vectors.cuh"
#include "layers/product/kernels.h"

namespace wick {

Kernel Product::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

Kernel SumProduct::cuda(const KernelRequest& request) const {
  return summing_kernel<cuda::Vectors>(*this, request);
}

Kernel GatingGradient::cuda(const KernelRequest& request) const {
  return summing_kernel<cuda::Vectors>(*this, request);
}

}  // namespace wick
