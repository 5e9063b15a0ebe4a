#include "backend/cpu/vectors.h"
#include "layers/batch_norm/kernels.h"

namespace wick {

Kernel ChannelMoments::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

}  // namespace wick
