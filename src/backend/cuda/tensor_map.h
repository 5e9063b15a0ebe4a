#pragma once

#include <cuda.h>

#include <array>

namespace wick::cuda {

/// Tells Hopper's copy engine how to cut boxes from a dense bf16 tensor. Axes are innermost first;
/// a box is 64 elements deep, and arrives as swizzled rows of 128 bytes.
CUtensorMap describe_boxes(void* data, std::array<int, 4> sizes, int box_width, int box_height);

}  // namespace wick::cuda
