#include "layers/channelwise/channelwise.h"

#include "layers/batch_norm/synchronized.h"
#include "wick/ops.h"

namespace wick {

ChainValues ChainValues::of(const Values& inputs) {
  return {inputs[slot::x],    inputs[slot::mean],   inputs[slot::variance], inputs[slot::weight],
          inputs[slot::bias], inputs[slot::before], inputs[slot::after]};
}

Values ChainValues::list(const Values& rest) const {
  Values inputs{x, mean, variance, weight, bias, before, after};
  inputs.append_range(rest);
  return inputs;
}

void check_chain(const Types& inputs) {
  const TensorType& x = inputs[slot::x];
  const auto check = [&](std::size_t index, const char* what, const TensorType& expected) {
    if (inputs[index]) require_type(what, inputs[index], expected);
  };
  const TensorType per_channel{{x.shape.channels()}, DType::f32};
  check(slot::mean, "the mean", per_channel);
  check(slot::variance, "the variance", per_channel);
  check(slot::weight, "the weight", per_channel);
  check(slot::bias, "the bias", per_channel);
  check(slot::before, "the other input of add", x);
  check(slot::after, "the other input of add", x);
}

Types Channelwise::infer(const Types& inputs) const {
  check_chain(inputs);
  const TensorType& x = inputs[slot::x];
  return {x, {{ceil_div<Index>(static_cast<Index>(x.bytes()), bytes_per_gate)}, DType::u8}};
}

Values Channelwise::gradient(const Backward& backward) const {
  const ChainValues in = ChainValues::of(backward.inputs);
  const bool gated = chain.activation.kind == Activation::Kind::relu && in.before &&
                     in.is_scaled() && in.x.shape().channels() % 8 == 0;
  return chain_gradients(chain, in, backward.grads[0], gated ? backward.outputs[1] : Value{});
}

Types ChainSums::infer(const Types& inputs) const {
  const TensorType dy = own_type(inputs);
  const TensorType per_channel{{dy.shape.channels()}, DType::f32};
  return {per_channel, per_channel, dy};
}

ChainSumValues chain_sums(const Chain& chain, ChainValues in, Value dy, Value gates) {
  if (!in.has_affine()) return {};
  // Leaving out what the sums do not depend on lets its memory go sooner.
  in.after = {};
  if (!chain.activation || gates) in.before = {};
  if (!chain.activation && !in.is_scaled()) in.x = {};
  const Values sums = emit(ChainSums(chain), in.list({dy, gates, {}}));
  ChainSumValues result{sums[0], sums[1], chain.activation ? sums[2] : dy};
  synchronize_sums(in.mean, result.batch_dweight, result.batch_dbias);
  return result;
}

Values chain_gradients(const Chain& chain, ChainValues in, Value dy, Value gates) {
  const ChainSumValues sums = chain_sums(chain, in, dy, gates);
  const auto input_gradient = [&](const Chain& stages, Value grad) {
    ChainValues read = in;
    read.after = {};
    if (!stages.activation) read.before = {};
    return emit(ChainGradient(stages), read.list(sums.with(grad, stages)))[0];
  };

  ChainValues grads{.x = {}, .weight = sums.dweight, .bias = sums.dbias, .after = dy};
  if (!in.has_affine()) {
    grads.x = grads.before = chain.activation ? input_gradient(chain, dy) : dy;
  } else if (!in.is_scaled()) {
    grads.x = grads.before = sums.preactivation_grad;
  } else if (in.before) {
    // The residual needs the activation's gradient in memory anyway, so dx starts from there.
    grads.before = sums.preactivation_grad;
    grads.x =
        input_gradient({.eps = chain.eps, .batch_moments = chain.batch_moments}, grads.before);
  } else {
    grads.x = input_gradient(chain, dy);
  }
  return grads.list();
}

Value channelwise(const Chain& chain, std::string label, const ChainValues& inputs) {
  return inputs.x.graph().apply(std::make_shared<Channelwise>(chain, std::move(label)),
                                inputs.list())[0];
}

Value add(Value a, Value b) {
  require_type("the other input of add", b.type(), a.type());
  return channelwise({}, "add", {.x = a, .before = b});
}

Value relu(Value x) { return channelwise({{Activation::Kind::relu}}, "relu", {x}); }

Value leaky_relu(Value x, float negative_slope) {
  return channelwise({{Activation::Kind::leaky_relu, negative_slope}}, "leaky_relu", {x});
}

Value gelu(Value x) { return channelwise({{Activation::Kind::gelu}}, "gelu", {x}); }

Value silu(Value x) { return channelwise({{Activation::Kind::silu}}, "silu", {x}); }

Value sigmoid(Value x) { return channelwise({{Activation::Kind::sigmoid}}, "sigmoid", {x}); }

Value tanh(Value x) { return channelwise({{Activation::Kind::tanh}}, "tanh", {x}); }

Value add_bias(Value x, Value bias) { return channelwise({}, "bias", {.x = x, .bias = bias}); }

}  // namespace wick
