#pragma once

#include "backend/cuda/tuner.h"
#include "layers/linear/matmul.h"

namespace wick::cuda {

/// wick's own bf16 product, for classifier heads. At their size a kernel's time is its latency, so
/// this one goes from global memory straight to the tensor cores, and takes any alignment.
KernelFamily small_products(const MatMul& op, const KernelRequest& request);

}  // namespace wick::cuda
