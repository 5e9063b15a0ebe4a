#include "backend/cuda/vectors.cuh"
#include "layers/flatten/flatten.h"

namespace wick {

Kernel Flatten::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

}  // namespace wick
