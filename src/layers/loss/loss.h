#pragma once

#include "backend/builtin_op.h"
#include "wick/ops.h"

namespace wick {

/// The inputs -> the loss, and its gradient from the same pass. `seed` is the gradient at the loss;
/// it is left out where it is 1, so the forward op's second output is then the whole backward pass.
struct LossOp final : BuiltinOp<LossOp> {
  enum Input : std::uint8_t { x, target, weight, divisor, seed };
  enum class Kind : std::uint8_t {
    nll,
    cross_entropy,
    multi_margin,
    /// Against one-hot classes.
    mse,
    /// Against a target of x's own type.
    mse_of_values
  };

  explicit LossOp(Kind which) : kind(which) {}

  std::string name() const override;
  Types infer(const Types& inputs) const override;
  Values gradient(const Backward& backward) const override;
  bool can_skip(std::size_t /*output*/) const override { return true; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Kind kind;
  Reduction reduction = Reduction::mean;
  std::optional<int> ignore_index;
  float label_smoothing = 0;
  Margin margin;
};

/// target, class weights -> a mean's divisor: the total weight of the labels that are not ignored.
struct LabelWeight final : BuiltinOp<LabelWeight> {
  explicit LabelWeight(std::optional<int> ignored) : ignore_index(ignored) {}

  std::string name() const override { return "label_weight"; }
  Types infer(const Types& /*inputs*/) const override { return {{{}, DType::f32}}; }
  Values gradient(const Backward& /*backward*/) const override { return {}; }
  bool is_side_branch(const Types& /*inputs*/) const override { return true; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  std::optional<int> ignore_index;
};

}  // namespace wick
