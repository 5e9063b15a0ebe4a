#include "layers/builtin.h"
#include "layers/channelwise/channelwise.h"
#include "wick/ops.h"

namespace wick {
namespace {

enum class Stage : std::uint8_t { affine, before, activation, after };

std::vector<Stage> stages_of(const Node& node) {
  const ChainValues in = ChainValues::of(node.inputs);
  std::vector<Stage> stages;
  if (in.has_affine()) stages.push_back(Stage::affine);
  if (in.before) stages.push_back(Stage::before);
  if (node.as<Channelwise>()->chain.activation) stages.push_back(Stage::activation);
  if (in.after) stages.push_back(Stage::after);
  return stages;
}

/// Appends a lone sum or activation to the chain that feeds it, if that chain has room for it.
Values extend_chain(const Node& node, const Rewriter& rewriter) {
  const auto* outer = node.as<Channelwise>();
  if (outer == nullptr) return {};
  const bool is_sum = is_plain_sum(node);
  if (!is_sum && stages_of(node) != std::vector{Stage::activation}) return {};

  for (const auto& [input, other] :
       is_sum ? orders_of_sum(node) : std::vector{std::pair(node.inputs[slot::x], Value{})}) {
    const Node* source = rewriter.absorbable<Channelwise>(input);
    if (source == nullptr) continue;
    const Channelwise& inner = *source->as<Channelwise>();
    const Stage last = stages_of(*source).back();
    if (last >= (is_sum ? Stage::after : Stage::activation)) continue;
    Chain chain = inner.chain;
    ChainValues inputs = ChainValues::of(source->inputs);
    if (is_sum) {
      (last < Stage::before ? inputs.before : inputs.after) = other;
    } else {
      chain.activation = outer->chain.activation;
    }
    return {channelwise(chain, inner.label + "+" + outer->label, inputs)};
  }
  return {};
}

/// Where a residual path forked, the sums add its two gradients as they read them.
Values sums_of_two_gradients(const Node& node, const Rewriter& rewriter) {
  const auto* sums = node.as<ChainSums>();
  if (sums == nullptr || !node.inputs[ChainSums::gates] || node.inputs[ChainSums::second_dy])
    return {};
  const Node* source = rewriter.absorbable<Channelwise>(node.inputs[gradient_slot::dy]);
  if (source == nullptr || !is_plain_sum(*source)) return {};
  Values inputs = node.inputs;
  inputs[gradient_slot::dy] = source->inputs[slot::x];
  inputs[ChainSums::second_dy] = source->inputs[slot::before];
  return emit(*sums, inputs);
}

Value add_all(const LayerContext& layer) {
  Value sum = layer.input();
  for (const Value& input : std::span(layer.inputs).subspan(1)) sum = add(sum, input);
  return sum;
}

}  // namespace

bool is_plain_sum(const Node& node) {
  return node.as<Channelwise>() != nullptr && stages_of(node) == std::vector{Stage::before};
}

std::vector<std::pair<Value, Value>> orders_of_sum(const Node& node) {
  if (!is_plain_sum(node)) return {};
  const ChainValues in = ChainValues::of(node.inputs);
  return {{in.x, in.before}, {in.before, in.x}};
}

void register_channelwise(Registry& registry) {
  const auto add_activation = [&](const char* type, const char* summary, Value (*function)(Value)) {
    registry.layers.add({{type, summary}, [function](const LayerContext& layer) {
                           return function(layer.input());
                         }});
  };
  add_activation("relu", "max(x, 0).", relu);
  add_activation("gelu", "x times the normal distribution's share below x.", gelu);
  add_activation("silu", "x times sigmoid(x).", silu);
  add_activation("sigmoid", "1 / (1 + exp(-x)).", sigmoid);
  add_activation("tanh", "The hyperbolic tangent.", tanh);
  registry.layers.add(
      {{"leaky_relu",
        "x where it is positive, and a fraction of it elsewhere.",
        {Option{"negative_slope", Option::Kind::number, "The fraction."}.by_default(0.01)}},
       [](const LayerContext& layer) {
         return leaky_relu(layer.input(),
                           static_cast<float>(layer.options.number("negative_slope")));
       }});
  registry.layers.add({{"add", "The sum of its inputs, which have one shape."}, add_all, true});
  registry.fusions.emplace_back(extend_chain);
  registry.fusions.emplace_back(sums_of_two_gradients);
}

}  // namespace wick
