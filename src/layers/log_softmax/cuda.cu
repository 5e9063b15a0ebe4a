#include "backend/cuda/rows.cuh"
#include "layers/log_softmax/log_softmax.h"

namespace wick {

Kernel LogSoftmax::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Rows>(*this, request);
}

Kernel LogSoftmaxGradient::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Rows>(*this, request);
}

}  // namespace wick
