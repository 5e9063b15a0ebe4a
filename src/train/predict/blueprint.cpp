#include "train/predict/blueprint.h"

#include "backend/guest_scope.h"
#include "layers/log_softmax/log_softmax.h"
#include "train/metrics/decide.h"
#include "train/network.h"
#include "wick/arithmetic.h"

namespace wick {
namespace {

/// Layers need not be thread-safe, and kernels that are timed side by side would be misjudged.
std::mutex& compiling() {
  static std::mutex mutex;
  return mutex;
}

Value answer_from(Value scores, Answer answer) {
  if (answer == Answer::scores) return scores;
  scores = before_log_softmax(scores);
  if (answer == Answer::classes) return best_classes(scores);
  return exp(log_softmax(cast(scores, DType::f32)));
}

}  // namespace

Blueprint::Blueprint(Model& model, bool folds)
    : model_(model),
      affine_(pixel_affines(config().data.mean, config().data.deviation, config().data.channels,
                            model.parameters().device())) {
  if (folds) folding_.emplace(model.parameters(), Folding::Weights::fixed);
  const ImageSize size = config().data.size();
  const TensorType input = input_type(1, size);
  Graph graph(device());
  const Value output = emit_for_one(graph, size);
  trained_output_ = output.shape();
  keeps_size_ = gives_masks() && trained_output_ == input.shape.with_image(trained_output_[1],
                                                                           size.height, size.width);
  const std::size_t bytes =
      estimate_cost(graph, {output}).arena_bytes + input.bytes() + output.type().bytes();
  bytes_per_pixel_ = static_cast<double>(bytes) / static_cast<double>(size.area());
}

Value Blueprint::emit(Value images) {
  Trace trace(images.graph(), model_.parameters());
  return emit_inference(config(), trace, images);
}

Value Blueprint::emit_for_one(Graph& graph, ImageSize size) {
  return emit(graph.bind(Tensor(input_type(1, size), device())));
}

TensorType Blueprint::input_type(Index batch_size, ImageSize size) const {
  return {{batch_size, config().data.channels, size.height, size.width},
          model_.parameters().compute_dtype()};
}

Shape Blueprint::output_at(ImageSize size) {
  const std::scoped_lock turn(compiling());
  const GuestScope guest(device());
  Graph graph(device());
  return emit_for_one(graph, size).shape();
}

int Blueprint::period_along(int ImageSize::* axis) {
  const auto keeps = [&](int growth) {
    ImageSize size = config().data.size();
    size.*axis += growth;
    try {
      return output_at(size) ==
             trained_output_.with_image(trained_output_[1], size.height, size.width);
    } catch (const InputError&) {
      return false;
    }
  };
  constexpr int longest = 256;
  for (int period = 1; period <= longest; ++period) {
    if (keeps(period) && keeps(2 * period) && keeps(3 * period)) return period;
  }
  return 1;
}

ImageSize Blueprint::padded(ImageSize size) {
  const ImageSize trained = config().data.size();
  if (!keeps_size_ || size == trained) return size;
  std::call_once(period_found_, [&] {
    period_ = {period_along(&ImageSize::height), period_along(&ImageSize::width)};
  });
  const auto pad = [](int side, int known, int period) {
    return side + ((known - side) % period + period) % period;
  };
  return {pad(size.height, trained.height, period_.height),
          pad(size.width, trained.width, period_.width)};
}

Sizes Blueprint::answer_sizes(ImageSize size, Answer answer) {
  Sizes sizes = trained_output_.nchw();
  if (keeps_size_) {
    sizes = {1, sizes[1], size.height, size.width};
  } else if (gives_masks() && size != config().data.size()) {
    sizes = output_at(size).nchw();
  }
  if (answer == Answer::classes) sizes[1] = 1;
  return sizes;
}

std::size_t Blueprint::bytes_per_image(ImageSize size) const {
  return static_cast<std::size_t>(bytes_per_pixel_ * static_cast<double>(size.area())) + 1;
}

Executable Blueprint::compile(const PlanKey& key, const std::function<Value(Graph&)>& read,
                              const std::function<void(Value)>& write) {
  const std::scoped_lock turn(compiling());
  const ImageSize size = key.size;
  Graph graph(device());
  Value scores;
  try {
    scores = emit(read(graph));
    const auto [images, channels, height, width] = scores.shape().nchw();
    if (channels != trained_output_.channels() ||
        (keeps_size_ && (height != size.height || width != size.width))) {
      throw InputError("its output would be " + scores.shape().str());
    }
  } catch (const InputError& error) {
    if (size == config().data.size()) throw;
    throw InputError("the network was trained on images of " + config().data.size().str() +
                     ", and does not take " + size.str() + ": " + error.what());
  }
  const Value output = answer_from(scores, key.answer);
  folding_ ? folding_->apply(config(), {output}) : fuse_if_enabled(config(), graph, {output});
  if (write) write(output);
  return {graph, {output}, config().train.compile};
}

}  // namespace wick
