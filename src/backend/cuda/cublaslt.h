#pragma once

#include "backend/cuda/tuner.h"
#include "core/portable.h"

namespace wick::cuda {

/// A row-major matrix as it lies in memory.
struct StoredMatrix {
  Index rows;
  Index columns;
  bool transposed = false;
};

/// cuBLASLt's algorithms for output 0 = op(input 0) * op(input 1), accumulated in real fp32.
KernelFamily cublaslt_products(DType dtype, StoredMatrix a, StoredMatrix b, StoredMatrix c);

}  // namespace wick::cuda
