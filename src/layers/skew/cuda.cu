#include "backend/cuda/vectors.cuh"
#include "layers/skew/shear.h"

namespace wick {

Kernel Shear::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

}  // namespace wick
