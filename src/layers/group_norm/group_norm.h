#pragma once

#include "backend/builtin_op.h"

namespace wick {

/// The passes of group norm. Those over images treat each image's channels as columns of their own,
/// so that a thread keeps its constants; the others see only (N,C) tensors, which are fp32.
///
///   channel_moments: x -> each channel's mean and variance in each image
///   group_moments:   those two -> the mean and inverse deviation of each channel's group
///   forward:         x, mean, inverse, weight, bias -> y
///   channel_sums:    x, mean, inverse, dy -> sums of dy * normalised x, and of dy
///   group_sums:      those two, weight -> their weighted means over each channel's group
///   input_gradient:  x, mean, inverse, weight, those two means, dy -> dx
struct GroupNorm final : BuiltinOp<GroupNorm> {
  enum class Pass : std::uint8_t {
    channel_moments,
    group_moments,
    forward,
    channel_sums,
    group_sums,
    input_gradient
  };

  GroupNorm(Shape input, int group_count, float epsilon)
      : shape(std::move(input)), groups(group_count), eps(epsilon) {}

  Values run(Pass which, const Values& inputs) const;

  std::string name() const override;
  Types infer(const Types& inputs) const override;
  /// The forward pass carries the gradient of its moments.
  Values gradient(const Backward& backward) const override;
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Pass pass = Pass::forward;
  Shape shape;
  int groups;
  float eps;
};

}  // namespace wick
