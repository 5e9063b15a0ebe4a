#pragma once

#include <numeric>

#include "layers/channelwise/bodies.h"

namespace wick {

inline bool has_affine(const Types& inputs) {
  return inputs[slot::variance] || inputs[slot::weight] || inputs[slot::bias];
}

inline bool is_lone(const Types& inputs) {
  return !has_affine(inputs) && !inputs[slot::before] && !inputs[slot::after];
}

/// How a backward kernel walks its tensors.
struct BackwardWalk {
  BackwardWalk(const ChainBackward& op, const Types& inputs, bool needs_channels)
      : extent(needs_channels || op.dy_channel ? op.own_type(inputs)
                                               : in_flat_rows(op.own_type(inputs))),
        dy_channel(op.dy_channel.value_or(0)),
        dy_pitch((op.dy_channel ? inputs[gradient_slot::dy] : extent).shape.channels()) {}

  Index channels() const { return extent.shape.channels(); }
  /// As for `Vectors::map`.
  Index run() const { return std::gcd(dy_channel, dy_pitch); }
  template <class T>
  Columns<T> dy(const Buffers& buffers) const {
    return {buffers.in<T>(gradient_slot::dy) + dy_channel, dy_pitch};
  }

  TensorType extent;
  Index dy_channel;
  Index dy_pitch;
};

template <class Vectors, bool Rare>
Kernel chain_kernel(const Channelwise& op, const KernelRequest& request) {
  const TensorType& y = request.outputs[0];
  const TensorType extent = has_affine(request.inputs) ? y : in_flat_rows(y);
  const Chain chain = op.chain;
  const auto make_lone = [chain]<class T, int V>(Lanes<T, V>, const Buffers& b) {
    return LoneActivationBody<T, V, Rare, false>{
        {}, chain.activation, {b.in<T>(slot::x), flat_row}, {}, b.out<T>(0)};
  };
  if (is_lone(request.inputs)) return Vectors::map(request, extent, make_lone);
  return Vectors::map(request, extent, [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
    return ChainForwardBody<T, V, Rare>{
        {}, {chain, b, extent.shape.channels()}, b.out<T>(0), b.out<std::uint8_t>(1)};
  });
}

template <class Vectors, bool Rare, bool Gated = false>
Kernel chain_kernel(const ChainSums& op, const KernelRequest& request) {
  if constexpr (!Rare && !Gated) {
    if (request.inputs[ChainSums::gates]) return chain_kernel<Vectors, false, true>(op, request);
  }
  const BackwardWalk walk(op, request.inputs, true);
  const auto make_body = [chain = op.chain, walk]<class T, int V>(Lanes<T, V>, const Buffers& b) {
    const ChainSumsBody<T, V, Rare> body{
        {chain, b, walk.channels()},
        walk.dy<T>(b),
        b.out<T>(2),
        {b.in<float>(slot::variance), chain.eps, b.out<float>(0), b.out<float>(1)}};
    if constexpr (Gated && V > 1) {
      return GatedSumsBody<T, V>{body, b.in<std::uint8_t>(ChainSums::gates),
                                 b.in<T>(ChainSums::second_dy)};
    } else {
      return body;
    }
  };
  return Vectors::sum(request, walk.extent, make_body, walk.run());
}

template <class Vectors, bool Rare>
Kernel chain_kernel(const ChainGradient& op, const KernelRequest& request) {
  const BackwardWalk walk(op, request.inputs, has_affine(request.inputs));
  const Chain chain = op.chain;
  const auto make_lone = [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
    return LoneActivationBody<T, V, Rare, true>{
        {}, chain.activation, {b.in<T>(slot::x), walk.channels()}, walk.dy<T>(b), b.out<T>(0)};
  };
  if (is_lone(request.inputs)) return Vectors::map(request, walk.extent, make_lone, walk.run());
  const auto make_body = [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
    return ChainGradientBody<T, V, Rare>{
        {}, {chain, b, walk.extent.shape}, walk.dy<T>(b), b.out<T>(0)};
  };
  return Vectors::map(request, walk.extent, make_body, walk.run());
}

template <class Vectors, class ChainOp>
Kernel make_kernel(const ChainOp& op, const KernelRequest& request) {
  return op.chain.activation.is_rare() ? chain_kernel<Vectors, true>(op, request)
                                       : chain_kernel<Vectors, false>(op, request);
}

}  // namespace wick
