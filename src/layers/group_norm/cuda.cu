#include "backend/cuda/vectors.cuh"
#include "layers/group_norm/kernels.h"

namespace wick {

Kernel GroupNorm::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

}  // namespace wick
