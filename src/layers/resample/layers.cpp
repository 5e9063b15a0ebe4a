#include <limits>

#include "layers/builtin.h"
#include "layers/channelwise/channelwise.h"
#include "layers/resample/resample.h"

namespace wick {
namespace {

Pair upsampled_size(const Options& options, const Shape& input) {
  if (options.has("size") && options.has("scale")) {
    throw OptionError("size", R"(upsample takes "scale" or "size", not both)");
  }
  if (options.has("size")) return options.pair("size");
  const Pair factor = options.has("scale") ? options.pair("scale") : Pair{2, 2};
  const auto side = [&](int axis) {
    constexpr Index most = std::numeric_limits<int>::max();
    return static_cast<int>(std::min(std::min(input.nchw()[2 + axis], most) * factor[axis], most));
  };
  return {side(0), side(1)};
}

Value build_upsample(const LayerContext& layer) {
  const Options& options = layer.options;
  const bool aligned = options.flag("align_corners");
  const Pair size = upsampled_size(options, layer.input().shape());
  if (options.text("mode") == "bilinear") {
    return upsample(layer.input(), size,
                    aligned ? Interpolation::bilinear_aligned_corners : Interpolation::bilinear);
  }
  if (aligned) throw OptionError("align_corners", R"("align_corners" needs the mode "bilinear")");
  return upsample(layer.input(), size);
}

/// What is resampled only to be joined goes straight to its place.
Values resample_into_concat(const Node& node, const Rewriter& rewriter) {
  const auto* outer = node.as<Resample>();
  if (outer == nullptr || outer->label != "concat") return {};
  Resample fused = *outer;
  Values inputs = node.inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Node* source = rewriter.absorbable<Resample>(inputs[i]);
    if (source == nullptr || source->inputs.size() > 1) continue;
    fused.label = source->op->name() + "+" + fused.label;
    fused.samplings[i] = source->as<Resample>()->samplings[0];
    inputs[i] = source->inputs[0];
  }
  return inputs == node.inputs ? Values{} : emit(fused, inputs);
}

/// A chain that ends in a concat reads its share of the gradient where it lies.
template <class Backward>
Values read_from_concat_gradient(const Node& node, const Rewriter& /*rewriter*/) {
  const auto* op = node.as<Backward>();
  if (op == nullptr || op->dy_channel || !node.inputs[slot::x]) return {};
  if (std::is_same_v<Backward, ChainSums> && node.inputs[ChainSums::gates]) return {};
  const auto share = find_in_concat_gradient(node.inputs[gradient_slot::dy]);
  if (!share) return {};
  Backward fused = *op;
  fused.dy_channel = share->first_channel;
  Values inputs = node.inputs;
  inputs[gradient_slot::dy] = share->whole;
  return emit(fused, inputs);
}

}  // namespace

void register_resample(Registry& registry) {
  using Kind = Option::Kind;
  registry.layers.add(
      {{"upsample",
        "Enlarges each image, as PyTorch's Upsample.",
        {Option{"scale", Kind::pair, "The factor; 2 if neither this nor the size is given."}
             .at_least(1)
             .optional(),
         Option{"size", Kind::pair, "The output's height and width."}.at_least(1).optional(),
         Option{"mode", Kind::text, "How values between pixels are found."}
             .one_of({"nearest", "bilinear"})
             .by_default(std::string("nearest")),
         Option{"align_corners", Kind::flag, "For bilinear: keep the corner pixels' centres fixed."}
             .by_default(false)}},
       build_upsample});
  registry.layers.add({{"concat", "Its inputs' channels, one after another."},
                       [](const LayerContext& layer) { return concat(layer.inputs); },
                       true});
  registry.fusions.emplace_back(resample_into_concat);
  registry.fusions.emplace_back(read_from_concat_gradient<ChainSums>);
  registry.fusions.emplace_back(read_from_concat_gradient<ChainGradient>);
}

}  // namespace wick
