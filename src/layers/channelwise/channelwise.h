#pragma once

#include <optional>

#include "backend/builtin_op.h"
#include "layers/channelwise/chain.h"

namespace wick {

/// The inputs of a chain, by name.
struct ChainValues {
  Value x;
  Value mean = {};
  Value variance = {};
  Value weight = {};
  Value bias = {};
  Value before = {};
  Value after = {};

  static ChainValues of(const Values& inputs);
  /// In slot order, followed by `rest`.
  Values list(const Values& rest = {}) const;
  bool is_scaled() const { return variance || weight; }
  bool has_affine() const { return is_scaled() || bias; }
};

/// Checks the types in a chain's slots against x.
void check_chain(const Types& inputs);

/// The chain's slots -> y, and the gates: a bit for each element that a relu let through. With a
/// residual, those are far less to read back than what went into the relu.
struct Channelwise final : BuiltinOp<Channelwise> {
  Channelwise(const Chain& settings, std::string stages)
      : chain(settings), label(std::move(stages)) {}

  std::string name() const override { return label; }
  Types infer(const Types& inputs) const override;
  Values gradient(const Backward& backward) const override;
  bool can_skip(std::size_t output) const override { return output > 0; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Chain chain;
  /// The fused layers, such as "batch_norm+relu".
  std::string label;
};

/// An op of a chain's way back.
struct ChainBackward {
  Chain chain;
  /// If set, dy is wider than x, and the chain's share of it starts at this channel.
  std::optional<Index> dy_channel = {};

  /// That of the chain's own tensors.
  TensorType own_type(const Types& inputs) const {
    return inputs[dy_channel ? std::size_t{slot::x} : std::size_t{gradient_slot::dy}];
  }
};

/// The chain's slots, dy, gates, a second dy -> dweight, dbias, and the gradient at the
/// activation's input. The gates are optional, and only with them can there be a second dy to add
/// to the first.
struct ChainSums final : BuiltinOp<ChainSums>, ChainBackward {
  enum Input : std::uint8_t { gates = gradient_slot::dy + 1, second_dy };

  explicit ChainSums(const Chain& settings) : ChainBackward{settings} {}

  std::string name() const override { return "channel_sums"; }
  Types infer(const Types& inputs) const override;
  bool can_skip(std::size_t /*output*/) const override { return true; }
  bool is_side_branch(const Types& /*inputs*/) const override {
    return !chain.batch_moments && !chain.activation;
  }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;
};

/// The chain's slots, dy, dweight, dbias -> dx. The sums are given only with batch moments.
struct ChainGradient final : BuiltinOp<ChainGradient>, ChainBackward {
  explicit ChainGradient(const Chain& settings) : ChainBackward{settings} {}

  std::string name() const override { return "channel_gradient"; }
  Types infer(const Types& inputs) const override { return {own_type(inputs)}; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;
};

/// Whether the node is a chain that does nothing but add `before` to x.
bool is_plain_sum(const Node& node);
/// The two terms of such a node in both orders, and nothing for any other node.
std::vector<std::pair<Value, Value>> orders_of_sum(const Node& node);

struct ChainSumValues {
  Value dweight;
  Value dbias;
  Value preactivation_grad;
  /// The two sums as the input's gradient needs them, which differs only among ranks.
  Value batch_dweight = dweight;
  Value batch_dbias = dbias;

  /// What follows the chain's slots in a gradient op's inputs.
  Values with(Value dy, const Chain& chain) const {
    return chain.batch_moments ? Values{dy, batch_dweight, batch_dbias} : Values{dy, {}, {}};
  }
};

/// Empty for a chain without per-channel stages.
ChainSumValues chain_sums(const Chain& chain, ChainValues in, Value dy, Value gates = {});

/// The gradient of each of the chain's slots.
Values chain_gradients(const Chain& chain, ChainValues in, Value dy, Value gates = {});

Value channelwise(const Chain& chain, std::string label, const ChainValues& inputs);

}  // namespace wick
