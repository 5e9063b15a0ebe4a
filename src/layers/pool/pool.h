#pragma once

// Pooling reads its input through a chain, so batch norm and relu before it cost no pass of their
// own, forwards or backwards.

#include "layers/channelwise/channelwise.h"
#include "layers/pool/window.h"

namespace wick {

enum class Pooling : std::uint8_t {
  max,
  stochastic,
  /// The expected value of `stochastic`.
  weighted_mean
};

/// The chain's slots, then the clock or uniform draws -> y, the chosen cell of each window, and
/// x at that cell. The chain has no `before`, and no activation other than relu.
struct Pool final : BuiltinOp<Pool> {
  Pool(Pooling kind, const Window& geometry, std::uint32_t random_stream = 0)
      : pooling(kind), window(geometry), stream(random_stream) {}

  std::string name() const override;
  Types infer(const Types& inputs) const override;
  Values gradient(const Backward& backward) const override;
  bool can_skip(std::size_t output) const override { return output > 0; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Pooling pooling;
  Window window;
  std::uint32_t stream;
  /// The number of y's first element in the stream.
  Index first_element = 0;
  Chain chain;
  /// The chain's label; empty for the empty chain.
  std::string prologue;
};

/// A chain gradient's inputs, then the chosen cells -> dx, and the gradient at the chain's output.
struct PoolGradient final : BuiltinOp<PoolGradient> {
  PoolGradient(const Window& geometry, const Chain& stages, TensorType input_type)
      : window(geometry), chain(stages), input(std::move(input_type)) {}

  std::string name() const override { return "pool_gradient"; }
  Types infer(const Types& /*inputs*/) const override { return {input, input}; }
  bool can_skip(std::size_t output) const override { return output > 0; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Window window;
  Chain chain;
  TensorType input;
  /// Only with the empty chain, which leaves the slot of x free for a gradient to add to dx.
  bool adds_x = false;
  /// Where that gradient starts, if the slot holds more channels. Both count in eights.
  Index x_channel = 0;
  /// The chain came after the pooling, so its tensors are pooled ones. Only for windows that halve
  /// an image of even sides.
  bool chain_follows = false;
};

/// Whether the node is a pooling's gradient with no chain, and adds nothing.
bool is_plain_pool_gradient(const Node& node);

/// x, dy -> dx, for `weighted_mean` without a chain.
struct PoolMeanGradient final : BuiltinOp<PoolMeanGradient> {
  explicit PoolMeanGradient(const Window& geometry) : window(geometry) {}

  std::string name() const override { return "pool_mean_gradient"; }
  Types infer(const Types& inputs) const override { return {inputs[0]}; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Window window;
};

/// Choices are offsets within the window: one byte each, unless the window has too many cells.
inline DType choice_dtype(const Window& window) {
  return window.y.kernel * window.x.kernel < 256 ? DType::u8 : DType::i32;
}

}  // namespace wick
