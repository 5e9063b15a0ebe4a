#include "optim/averages.h"
#include "optim/cpu_lists.h"
#include "optim/guard.h"
#include "optim/rules.h"

namespace wick {

Kernel Inspect::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Lists>(*this, request);
}

Kernel Accumulate::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Lists>(*this, request);
}

Kernel CommitAverages::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Lists>(*this, request);
}

template <class Rule>
Kernel Update<Rule>::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::Lists>(*this, request);
}

template Kernel Update<Sgd>::cpu(const KernelRequest&) const;
template Kernel Update<AdamW>::cpu(const KernelRequest&) const;

}  // namespace wick
