#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "train/metrics/breakdown.h"
#include "train/predict/state.h"

namespace wick {
namespace {

/// Larger batches gain little, and the batch of training is known to fit.
std::size_t largest_batch_of(Model& model) {
  const std::int64_t enough = model.parameters().device().is_cuda() ? 64 : 16;
  return std::min(enough, model.config().train.batch_size);
}

std::vector<float> softmax(std::vector<float> scores) {
  const float top = std::ranges::max(scores);
  double total = 0;
  for (float& score : scores) total += score = std::exp(score - top);
  if (std::isnan(total)) throw Error("the model's outputs are not finite");
  for (float& score : scores) score = static_cast<float>(score / total);
  return scores;
}

std::vector<Image> prepared(std::span<const Image> images, const DataConfig& data) {
  std::vector<Image> result;
  for (const Image& image : images) result.push_back(prepare(image, data));
  return result;
}

}  // namespace

Predictor::State::State(Model loaded)
    : model(std::move(loaded)),
      is_segmenter(gives_masks(model)),
      largest_batch(largest_batch_of(model)) {}

Inference& Predictor::State::plan_for(std::size_t images) {
  // On a GPU, compiling for another size takes far longer than the empty places of a batch.
  const auto ready = plans_.lower_bound(images);
  const bool is_gpu = model.parameters().device().is_cuda();
  if (ready != plans_.end() && (is_gpu || ready->first <= 2 * images)) return ready->second;
  const std::size_t size = std::min(std::bit_ceil(images), largest_batch);
  return plans_.try_emplace(size, model, size).first->second;
}

template <class Result>
std::vector<Result> Predictor::State::in_batches(
    std::span<const Image> images, std::vector<Result> (Inference::*run)(std::span<const Image>)) {
  std::vector<Result> results;
  while (!images.empty()) {
    const auto batch = images.first(std::min(images.size(), largest_batch));
    const std::scoped_lock turn(device_turn_);
    std::ranges::move((plan_for(batch.size()).*run)(batch), std::back_inserter(results));
    images = images.subspan(batch.size());
  }
  return results;
}

std::vector<Guesses> Predictor::State::classify(std::span<const Image> images, int top) {
  if (is_segmenter)
    throw InputError(model.config().source + ": this model gives masks, not labels");
  std::vector<Guesses> results;
  for (std::vector<float>& scores : in_batches(images, &Inference::scores)) {
    results.push_back(largest(softmax(std::move(scores)), top));
  }
  return results;
}

std::vector<Mask> Predictor::State::segment(std::span<const Image> images) {
  if (is_segmenter) return in_batches(images, &Inference::masks);
  throw InputError(model.config().source + ": this model gives labels, not masks");
}

Guesses Predictor::State::largest(const std::vector<float>& shares, int top) const {
  if (top < 1) throw InputError("top is " + std::to_string(top) + ", but must be at least 1");
  std::vector<std::int32_t> order(shares.size());
  std::iota(order.begin(), order.end(), 0);
  const auto last = order.begin() + std::min<std::ptrdiff_t>(top, std::ssize(order));
  std::ranges::partial_sort(order, last, {}, [&](int i) { return std::pair(-shares[i], i); });
  Guesses best;
  for (const std::int32_t index : std::span(order.begin(), last)) {
    best.push_back({index, class_name(model.config().data.class_names, index), shares[index]});
  }
  return best;
}

Predictor::Predictor(Model model) : state_(std::make_unique<State>(std::move(model))) {}
Predictor::Predictor(Predictor&&) noexcept = default;
Predictor& Predictor::operator=(Predictor&&) noexcept = default;
Predictor::~Predictor() = default;

Predictor Predictor::load(const std::filesystem::path& path, const ModelOptions& options,
                          const Registry& registry) {
  return Predictor(Model::load(path, options, registry));
}

bool Predictor::is_segmenter() const { return state_->is_segmenter; }

const Config& Predictor::config() const { return state_->model.config(); }

Guesses Predictor::classify(const Image& image, int top) const {
  return std::move(classify(std::span(&image, 1), top).front());
}

std::vector<Guesses> Predictor::classify(std::span<const Image> images, int top) const {
  return state_->classify(prepared(images, config().data), top);
}

Mask Predictor::segment(const Image& image) const {
  return std::move(segment(std::span(&image, 1)).front());
}

std::vector<Mask> Predictor::segment(std::span<const Image> images) const {
  std::vector<Mask> masks = state_->segment(prepared(images, config().data));
  for (std::size_t i = 0; i < masks.size(); ++i) masks[i] = resize(masks[i], images[i].size);
  return masks;
}

}  // namespace wick
