#include "backend/cuda/vectors.cuh"
#include "layers/dropout/dropout.h"

namespace wick {

Kernel Dropout::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

}  // namespace wick
