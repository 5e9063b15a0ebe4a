#include "backend/cpu/vectors.h"
#include "layers/channelwise/kernels.h"

namespace wick {

Kernel Channelwise::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

Kernel ChainSums::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

Kernel ChainGradient::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Vectors>(*this, request);
}

}  // namespace wick
