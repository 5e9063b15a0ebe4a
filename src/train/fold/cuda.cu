#include "backend/cuda/vectors.cuh"
#include "train/fold/fold_norm.h"

namespace wick {

Kernel FoldNorm::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

}  // namespace wick
