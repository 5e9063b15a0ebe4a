#pragma once

// wick's own bf16 convolutions, for first and narrow layers. These are bound by memory, so a patch
// of the input goes to shared memory once and every tap of the filter reads it there.

#include "backend/cuda/tuner.h"
#include "layers/conv/conv.h"
#include "layers/conv/cuda/tiling.h"

namespace wick::cuda {

/// Has no variants for a convolution that these kernels cannot do.
KernelFamily direct_convolutions(const Conv& op, const KernelRequest& request);

/// How the forward pass and the data gradient are spread over the GPU.
struct ForwardPlan {
  static constexpr int max_warpgroups = 4;

  Tiling tiling;
  /// Output channels of one block: 16, 32 or 64.
  int width;
  int warpgroups;

  /// Narrow blocks have the registers to work on two 64-row products at once.
  int depth() const { return width <= 32 && tiling.positions % 128 == 0 ? 2 : 1; }
  WICK_INLINE int weight_bytes() const { return tiling.filter.steps * 32 * width; }
  WICK_INLINE int table_bytes() const { return round_up(tiling.filter.table_entries() * 4, 16); }
  /// The moments are gathered where the patches were: three floats for each warp and channel.
  int shared_bytes() const {
    return operand_slack + weight_bytes() + table_bytes() +
           warpgroups * std::max(tiling.patch.bytes, 4 * 16 * width);
  }
};

struct WeightGradientPlan {
  static constexpr int max_warpgroups = 3;
  static constexpr int max_depth = 3;
  static constexpr int max_stages = 3;

  Tiling tiling;
  int width;
  int warpgroups;
  /// How many 64-row products each warpgroup keeps in registers; 1 for a gathered filter.
  int depth;
  int stages;
  /// Blocks that share the pixels, and whose results are added afterwards.
  int splits;

  WICK_INLINE int gradient_bytes() const { return tiling.positions * width * 2; }
  WICK_INLINE int stage_bytes() const {
    return round_up(gradient_bytes() + tiling.positions * 4 + tiling.patch.bytes, operand_slack);
  }
  int shared_bytes() const { return operand_slack + stages * stage_bytes(); }
  int row_groups() const { return ceil_div(tiling.filter.steps, 4 * warpgroups * depth); }
};

Kernel direct_forward(const ForwardPlan& plan, const KernelRequest& request);
Kernel direct_weight_gradient(const WeightGradientPlan& plan);

}  // namespace wick::cuda
