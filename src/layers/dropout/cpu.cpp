#include "backend/cpu/vectors.h"
#include "layers/dropout/dropout.h"

namespace wick {

Kernel Dropout::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

}  // namespace wick
