#include "layers/batch_norm/moments.h"
#include "layers/builtin.h"
#include "layers/channelwise/channelwise.h"
#include "layers/conv/conv.h"
#include "layers/conv/pooled.h"
#include "layers/conv/transposed.h"
#include "layers/weight_init.h"

namespace wick {
namespace {

/// The first filters of each group pass one channel each through their centres.
Initializer identity_init(const Shape& shape, int groups, const Initializer& others) {
  return [=](std::span<float> values) {
    others(values);
    const auto [filters, channels, height, width] = shape.nchw();
    const Index size = channels * height * width;
    for (Index filter = 0; filter < filters; ++filter) {
      const Index channel = filter % (filters / groups);
      if (channel >= channels) continue;
      std::ranges::fill(values.subspan(filter * size, size), 0.0F);
      values[filter * size + (channel * height + height / 2) * width + width / 2] = 1;
    }
  };
}

Value build_conv(const LayerContext& layer) {
  using Role = ParameterSpec::Role;
  const Options& options = layer.options;
  const Value x = layer.input();
  const auto groups = static_cast<int>(options.integer("groups"));
  require(x.shape().rank() == 4, "the input of conv", x.type(), "a batch of images, (N,C,H,W)");
  require(x.shape().channels() % groups == 0, "the input of conv", x.type(),
          "images whose channels divide into " + std::to_string(groups) + " groups");

  const Pair kernel = options.pair("kernel");
  const Shape shape{options.integer("channels"), x.shape().channels() / groups, kernel[0],
                    kernel[1]};
  const ConvOptions settings{options.pair("stride"), options.pair("padding"),
                             options.pair("dilation"), groups};
  // Built first, so that shapes that do not fit are refused before any memory is taken.
  const ConvGeometry geometry(x.type(), {shape, x.dtype()}, settings);
  const Index fan_in = shape.elements() / shape[0];
  Initializer init = weight_init(options, fan_in);
  if (options.text("init") == "identity") init = identity_init(shape, groups, init);
  const Value weight = layer.parameter({"weight", Role::matrix, shape, init});
  const Value y = emit(Conv(Conv::Pass::forward, geometry), {x, weight})[0];
  if (!options.flag("bias")) return y;
  return add_bias(y, layer.parameter({"bias", Role::vector, {shape[0]}, fan_in_init(fan_in)}));
}

/// The convolution's epilogue has the values in registers, so batch norm need not read them.
Values moments_in_epilogue(const Node& node, const Rewriter& /*rewriter*/) {
  if (node.as<ChannelMoments>() == nullptr || !node.inputs[0].graph().device().is_cuda()) return {};
  const Node* source = node.inputs[0].producer();
  const Conv* conv = source != nullptr ? source->as<Conv>() : nullptr;
  const bool is_pooled = source != nullptr && source->as<PooledConv>() != nullptr;
  if (!is_pooled && (conv == nullptr || conv->pass != Conv::Pass::forward)) return {};
  return {source->outputs[1], source->outputs[2]};
}

/// Whether wick's own kernels are likely to win this data gradient. After cuDNN's a sum takes a
/// pass of its own, and is better left for the next kernel to absorb.
bool suits_own_kernels(const Conv& conv) {
  const ConvGeometry& geometry = conv.geometry;
  const bool pointwise = geometry.weight[2] * geometry.weight[3] == 1;
  return conv.pass == Conv::Pass::data_gradient && geometry.options.stride == Pair{1, 1} &&
         geometry.options.groups == 1 && geometry.y.channels() <= (pointwise ? 64 : 128);
}

/// Where a residual path forks, its two gradients are summed in the epilogue.
Values sum_in_epilogue(const Node& node, const Rewriter& rewriter) {
  for (const auto& [gradient, other] : orders_of_sum(node)) {
    if (!gradient.graph().device().is_cuda()) break;
    const Node* source = rewriter.absorbable<Conv>(gradient);
    if (source != nullptr && suits_own_kernels(*source->as<Conv>()) && !source->inputs[2]) {
      return emit(*source->as<Conv>(), {source->inputs[0], source->inputs[1], other});
    }
  }
  return {};
}

}  // namespace

void register_conv(Registry& registry) {
  using Kind = Option::Kind;
  LayerDefinition conv{
      {"conv",
       "A 2-D convolution, as PyTorch's Conv2d.",
       {Option{"channels", Kind::integer, "Output channels."}.at_least(1),
        Option{"kernel", Kind::pair, "The filter's size."}.at_least(1),
        Option{"stride", Kind::pair, "The step between outputs."}.at_least(1).by_default(1.0),
        Option{"padding", Kind::pair, "Zeros added on each side."}.at_least(0).by_default(0.0),
        Option{"dilation", Kind::pair, "The step between the filter's taps."}
            .at_least(1)
            .by_default(1.0),
        Option{"groups", Kind::integer,
               "Separate shares of the channels; all of them for depthwise."}
            .at_least(1)
            .by_default(1.0),
        Option{"bias", Kind::flag, "Learn a shift for each channel."}.by_default(true),
        init_std_option()}},
      build_conv};
  const LayerDefinition transposed = transposed_of(conv);
  conv.options.insert(
      conv.options.end(),
      {Option{"init", Kind::text, "What the first filters start as; the rest are random."}
           .one_of({"random", "identity", "whiten"})
           .by_default("random"),
       Option{"init_eps", Kind::number, "Added to each eigenvalue in whitening."}
           .at_least(1e-12)
           .by_default(5e-4)});
  registry.layers.add(conv);
  registry.layers.add(transposed);
  registry.fusions.emplace_back(moments_in_epilogue);
  registry.fusions.emplace_back(sum_in_epilogue);
  register_pooled_conv(registry);
}

}  // namespace wick
