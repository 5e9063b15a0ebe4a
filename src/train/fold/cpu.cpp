#include "backend/cpu/vectors.h"
#include "train/fold/fold_norm.h"

namespace wick {

Kernel FoldNorm::cpu(const KernelRequest& request) const {
  return make_kernel<cpu::NarrowVectors>(*this, request);
}

}  // namespace wick
