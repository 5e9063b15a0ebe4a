#pragma once

#include "layers/linear/matmul.h"

namespace wick {

/// Defined only where `cpu::has_onednn` holds.
Kernel onednn_kernel(const MatMul& product);

}  // namespace wick
