#include "optim/averages.h"
#include "optim/cuda_lists.cuh"
#include "optim/guard.h"
#include "optim/rules.h"

namespace wick {

Kernel Inspect::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Lists>(*this, request);
}

Kernel Accumulate::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Lists>(*this, request);
}

Kernel CommitAverages::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Lists>(*this, request);
}

template <class Rule>
Kernel Update<Rule>::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Lists>(*this, request);
}

template Kernel Update<Sgd>::cuda(const KernelRequest&) const;
template Kernel Update<AdamW>::cuda(const KernelRequest&) const;

}  // namespace wick
