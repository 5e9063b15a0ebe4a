#include "backend/cpu/vectors.h"
#include "layers/group_norm/kernels.h"

namespace wick {

Kernel GroupNorm::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

}  // namespace wick
