#include "layers/builtin.h"
#include "layers/pool/pool.h"
#include "layers/resample/resample.h"

namespace wick {
namespace {

Pair stride_of(const Options& options) {
  return options.pair(options.has("stride") ? "stride" : "kernel");
}

Value build_max_pool(const LayerContext& layer) {
  const Options& options = layer.options;
  return max_pool(layer.input(), options.pair("kernel"), stride_of(options),
                  options.pair("padding"), options.flag("ceil_mode"));
}

Value build_avg_pool(const LayerContext& layer) {
  const Options& options = layer.options;
  return avg_pool(
      layer.input(), options.pair("kernel"), stride_of(options),
      {options.pair("padding"), options.flag("ceil_mode"), options.flag("count_include_pad")});
}

Value build_stochastic_pool(const LayerContext& layer) {
  const Pair kernel = layer.options.pair("kernel");
  const Pair stride = stride_of(layer.options);
  return layer.training ? stochastic_pool(layer.input(), kernel, stride, layer.random())
                        : stochastic_pool_mean(layer.input(), kernel, stride);
}

Values pool_through_chain(const Node& node, const Rewriter& rewriter) {
  const auto* pool = node.as<Pool>();
  if (pool == nullptr || !pool->prologue.empty()) return {};
  const Node* source = rewriter.absorbable<Channelwise>(node.inputs[slot::x]);
  if (source == nullptr) return {};
  const Channelwise& prologue = *source->as<Channelwise>();
  const ChainValues in = ChainValues::of(source->inputs);
  const Activation activation = prologue.chain.activation;
  const bool is_relu = activation.kind == Activation::Kind::relu;
  // The backward sums cannot tell when a stochastic choice fell on a negative cell; after a relu
  // they need not.
  const bool fits = pool->pooling == Pooling::max ? is_relu || !activation : is_relu && !in.after;
  if (!fits || in.before) return {};

  Pool fused = *pool;
  fused.chain = prologue.chain;
  fused.prologue = prologue.label;
  return emit(fused, in.list({node.inputs[slot::count]}));
}

/// A U-Net forks before each pooling, whose gradient can add the other branch's as it writes.
Values sum_in_pool_gradient(const Node& node, const Rewriter& rewriter) {
  for (const auto& [gradient, other] : orders_of_sum(node)) {
    const Node* source = rewriter.absorbable<PoolGradient>(gradient);
    if (source == nullptr || rewriter.is_read(source->outputs[1])) continue;
    if (!is_plain_pool_gradient(*source)) continue;
    PoolGradient fused = *source->as<PoolGradient>();
    const auto share = find_in_concat_gradient(other);
    const bool is_aligned =
        share && share->first_channel % 8 == 0 && share->whole.shape().channels() % 8 == 0;
    const ChannelRun addend = is_aligned ? *share : ChannelRun{other, 0};
    fused.adds_x = true;
    fused.x_channel = addend.first_channel;
    Values inputs = source->inputs;
    inputs[slot::x] = addend.whole;
    return {emit(fused, inputs)[0]};
  }
  return {};
}

/// Batch norm after pooling writes its gradient straight to the chosen cells.
Values unpool_chain_gradient(const Node& node, const Rewriter& rewriter) {
  if (!is_plain_pool_gradient(node)) return {};
  PoolGradient fused = *node.as<PoolGradient>();
  const Window& window = fused.window;
  const Node* source = rewriter.absorbable<ChainGradient>(node.inputs[gradient_slot::dy]);
  if (source == nullptr || source->as<ChainGradient>()->dy_channel) return {};
  if (!window.halves() || window.y.input % 2 + window.x.input % 2 > 0) return {};
  fused.chain = source->as<ChainGradient>()->chain;
  fused.chain_follows = true;
  Values inputs = source->inputs;
  inputs.push_back(node.inputs.back());
  return {emit(fused, inputs)[0]};
}

}  // namespace

bool is_plain_pool_gradient(const Node& node) {
  if (node.as<PoolGradient>() == nullptr) return false;
  const ChainValues chain = ChainValues::of(node.inputs);
  return !chain.x && !chain.has_affine();
}

void register_pool(Registry& registry) {
  using Kind = Option::Kind;
  const Option kernel = Option{"kernel", Kind::pair, "The window's size."}.at_least(1);
  const Option stride =
      Option{"stride", Kind::pair, "The step between windows; the kernel's size if left out."}
          .at_least(1)
          .optional();
  const Option padding =
      Option{"padding", Kind::pair, "Cells added on each side."}.at_least(0).by_default(0.0);
  const Option ceil_mode =
      Option{"ceil_mode", Kind::flag, "Clip a last window that overhangs, instead of dropping it."}
          .by_default(false);
  registry.layers.add({{"max_pool",
                        "The largest value of each window; padding never wins.",
                        {kernel, stride, padding, ceil_mode}},
                       build_max_pool});
  registry.layers.add(
      {{"avg_pool",
        "The mean of each window.",
        {kernel, stride, padding, ceil_mode,
         Option{"count_include_pad", Kind::flag, "Count the padding as zeros."}.by_default(true)}},
       build_avg_pool});
  registry.layers.add({{"global_avg_pool", "The mean of each channel, as a 1x1 image."},
                       [](const LayerContext& layer) { return global_avg_pool(layer.input()); }});
  registry.layers.add({{"global_max_pool", "The largest value of each channel, as a 1x1 image."},
                       [](const LayerContext& layer) { return global_max_pool(layer.input()); }});
  registry.layers.add(
      {{"stochastic_pool",
        "Draws one value of each window in proportion to its size; evaluation gives the mean draw.",
        {kernel, stride},
        {"SpatialStochasticPooling"}},
       build_stochastic_pool});
  registry.fusions.emplace_back(pool_through_chain);
  registry.fusions.emplace_back(sum_in_pool_gradient);
  registry.fusions.emplace_back(unpool_chain_gradient);
}

}  // namespace wick
