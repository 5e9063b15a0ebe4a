#pragma once

#include "core/backend.h"

namespace wick {

constexpr bool has_cuda = WICK_WITH_CUDA;

namespace cpu {
Backend& backend();
}  // namespace cpu

// Defined only where `has_cuda` holds.
namespace cuda {
int device_count();
Backend& backend(int index);
}  // namespace cuda

}  // namespace wick
