#include "layers/resample/resample.h"

namespace wick {
namespace {

/// Each kernel holds a table as long as each side.
constexpr int longest_resampled_side = 1 << 22;

Pair sides_of(const std::string& layer, Value x) {
  const auto [images, channels, height, width] = x.shape().nchw();
  require(std::max(height, width) <= longest_resampled_side, "the input of " + layer, x.type(),
          "at most 2^22 high and wide");
  return {static_cast<int>(height), static_cast<int>(width)};
}

template <class T>
Tensor upload(const std::vector<T>& items, Device device) {
  Tensor tensor({{std::ssize(items), Index{sizeof(T)}}, DType::u8}, device);
  tensor.write(std::as_bytes(std::span(items)));
  return tensor;
}

}  // namespace

TapTable::TapTable(const std::vector<Taps>& taps, Device device) {
  for (const Taps& each : taps) most = std::max(most, static_cast<int>(each.weights.size()));
  std::vector<TapEntry> listed;
  std::vector<float> all_weights;
  for (const Taps& each : taps) {
    std::vector<float> padded = each.weights;
    padded.resize(std::max(most, 2));
    listed.push_back({each.first, static_cast<int>(each.weights.size()), {padded[0], padded[1]}});
    all_weights.insert(all_weights.end(), padded.begin(), padded.begin() + most);
  }
  entries = upload(listed, device);
  weights = upload(all_weights, device);
}

Types Resample::infer(const Types& inputs) const {
  Index channels = 0;
  for (const TensorType& input : inputs) channels += input.shape.channels();
  const auto& [shape, dtype] = inputs[0];
  if (shape.rank() < 3) {
    return {{shape.rank() == 2 ? Shape{shape[0], channels} : Shape{channels}, dtype}};
  }
  return {{shape.with_image(channels, samplings[0].y.output, samplings[0].x.output), dtype}};
}

Values Resample::gradient(const Backward& backward) const {
  Values grads;
  Index first_channel = 0;
  for (std::size_t i = 0; i < samplings.size(); ++i) {
    const TensorType& input = backward.inputs[i].type();
    grads.push_back(emit(ResampleGradient(samplings[i], input, first_channel), backward.grads)[0]);
    first_channel += input.shape.channels();
  }
  return grads;
}

std::optional<ChannelRun> find_in_concat_gradient(Value gradient) {
  const Node* source = gradient.producer();
  const auto* share = source != nullptr ? source->as<ResampleGradient>() : nullptr;
  if (share == nullptr || !share->sampling.is_identity()) return {};
  return ChannelRun{source->inputs[0], share->first_channel};
}

Value avg_pool(Value x, Pair kernel, Pair stride, const AvgPoolOptions& options) {
  sides_of("avg_pool", x);
  const Window window = Window::over(x.type(), kernel, stride, options.padding, options.ceil_mode);
  return emit(Resample("avg_pool", {{Sampling::mean(window.y, options.count_include_pad),
                                     Sampling::mean(window.x, options.count_include_pad)}}),
              {x})[0];
}

Value upsample(Value x, Pair size, Interpolation mode) {
  require_image("the input of upsample", x.type());
  if (std::ranges::min(size) < 1 || std::ranges::max(size) > longest_resampled_side) {
    throw InputError("upsample is asked for " + std::to_string(size[0]) + "x" +
                     std::to_string(size[1]) + ", but each side must be from 1 to 2^22");
  }
  const auto along = [&, sides = sides_of("upsample", x)](int axis) {
    if (mode == Interpolation::nearest) return Sampling::nearest(sides[axis], size[axis]);
    return Sampling::linear(sides[axis], size[axis], mode != Interpolation::bilinear);
  };
  return emit(Resample("upsample", {{along(0), along(1)}}), {x})[0];
}

Value concat(const Values& parts) {
  if (parts.empty()) throw InputError("concat needs at least one input");
  const auto but_channels = [](Value part) {
    auto sizes = part.shape().nchw();
    sizes[1] = part.shape().rank();
    return std::pair(sizes, part.dtype());
  };
  for (const Value& part : parts) {
    require(but_channels(part) == but_channels(parts[0]), "an input of concat", part.type(),
            "like the first, " + parts[0].type().str() + ", in all but its channels");
  }
  const auto [height, width] = sides_of("concat", parts[0]);
  const ImageSampling same{Sampling::nearest(height, height), Sampling::nearest(width, width)};
  return emit(Resample("concat", std::vector(parts.size(), same)), parts)[0];
}

}  // namespace wick
