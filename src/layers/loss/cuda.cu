#include "backend/cuda/rows.cuh"
#include "backend/cuda/vectors.cuh"
#include "layers/loss/kernels.h"

namespace wick {

Kernel LossOp::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Rows>(*this, request);
}

Kernel LabelWeight::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Vectors>(*this, request);
}

}  // namespace wick
