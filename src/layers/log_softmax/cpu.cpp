#include "backend/cpu/rows.h"
#include "layers/log_softmax/log_softmax.h"

namespace wick {

Kernel LogSoftmax::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Rows>(*this, request);
}

Kernel LogSoftmaxGradient::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Rows>(*this, request);
}

}  // namespace wick
