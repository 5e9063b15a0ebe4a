#include "optim/cuda_lists.cuh"
#include "optim/guard.h"
#include "optim/sgd.h"

namespace wick {

Kernel Inspect::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Lists>(*this, request);
}

Kernel CommitAverages::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Lists>(*this, request);
}

Kernel Sgd::cuda(const KernelRequest& request) const {
  return make_kernel<cuda::Lists>(*this, request);
}

}  // namespace wick
