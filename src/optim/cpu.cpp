#include "optim/cpu_lists.h"
#include "optim/guard.h"
#include "optim/sgd.h"

namespace wick {

Kernel Inspect::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Lists>(*this, request);
}

Kernel CommitAverages::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Lists>(*this, request);
}

Kernel Sgd::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Lists>(*this, request);
}

}  // namespace wick
