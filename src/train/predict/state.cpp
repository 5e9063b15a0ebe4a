#include "train/predict/state.h"

#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "backend/guest_scope.h"
#include "core/thread_limit.h"
#include "io/data/parallel.h"
#include "train/metrics/breakdown.h"

namespace wick {
namespace {

// Larger batches gain little.
constexpr std::size_t largest_gpu_batch = 256;
constexpr std::size_t largest_cpu_batch = 16;

void apply_softmax(std::span<float> scores) {
  const float top = std::ranges::max(scores);
  double total = 0;
  for (float& score : scores) total += score = std::exp(score - top);
  if (std::isnan(total)) throw Error("the model's outputs are not finite");
  for (float& score : scores) score = static_cast<float>(score / total);
}

}  // namespace

Predictor::State::State(Model loaded, const PredictorOptions& options)
    : model(std::move(loaded)),
      keeps_size(options.keep_size),
      plans(blueprint, options.plan_bytes) {}

Image Predictor::State::prepared(Image image) const {
  const DataConfig& data = model.config().data;
  return keeps_size ? with_channels(std::move(image), static_cast<int>(data.channels))
                    : prepare(std::move(image), data);
}

std::vector<Strided> Predictor::State::views_of(std::span<const Pixels> pictures,
                                                std::vector<Image>& changed) const {
  const DataConfig& data = model.config().data;
  std::vector<Strided> views(pictures.size());
  std::vector<std::size_t> unfit;
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    const Pixels& picture = pictures[i];
    if ((keeps_size || (picture.size == data.size() && data.crop_fraction == 1)) &&
        (data.channels == 3 || (data.channels == 1 && picture.format == PixelFormat::grey))) {
      views[i] = Strided::of(view_of(picture));
      // Grey is repeated for a network that takes colour.
      if (std::exchange(views[i].sizes[1], data.channels) == 1) views[i].strides[1] = 0;
    } else {
      unfit.push_back(i);
    }
  }
  if (unfit.empty()) return views;
  changed.resize(unfit.size());
  on_all_cores(std::ssize(unfit), [&](Index i) {
    changed[i] = prepared(to_image(pictures[unfit[i]]));
    views[unfit[i]] = Strided::of(changed[i]);
  });
  return views;
}

Index Predictor::State::batch_size_for(Index images, ImageSize size) const {
  const bool is_gpu = blueprint.device().is_cuda();
  // Half of the budget is left for the plans of shorter batches.
  const std::size_t most =
      std::bit_floor(std::clamp<std::size_t>(plans.budget() / 2 / blueprint.bytes_per_image(size),
                                             1, is_gpu ? largest_gpu_batch : largest_cpu_batch));
  const std::size_t count = std::min<std::size_t>(images, most);
  // The CPU pays for empty places in full, where a GPU pays more for another launch.
  constexpr std::size_t step = 32;
  if (!is_gpu) return static_cast<Index>(std::bit_floor(count));
  return static_cast<Index>(count <= step ? std::bit_ceil(count) : round_up(count, step));
}

void Predictor::State::run(const Job& job, Answer answer, Index batch_size) {
  const GuestScope guest(blueprint.device());
  PlanKey key{.size = blueprint.padded(job.images[0].size()),
              .answer = answer,
              .threads = blueprint.device().is_cuda() ? 0 : usable_threads()};
  const Index total = job.answers.sizes[0];
  for (Index first = 0; first < total; first += key.batch_size) {
    key.batch_size = batch_size_for(std::max(total - first, batch_size), key.size);
    const Index count = std::min(key.batch_size, total - first);
    const bool is_whole = job.images.size() == 1;
    const Strided part = is_whole ? job.images[0].images(first, count) : Strided{};
    plans.run(key, {is_whole ? std::span(&part, 1) : job.images.subspan(first, count),
                    job.answers.images(first, count), job.stream});
  }
}

template <class T, class Use>
void Predictor::State::each_answer(std::span<const Strided> images, Answer answer, Index batch_size,
                                   Use use) {
  std::vector<T> values;
  while (!images.empty()) {
    const ImageSize size = images[0].size();
    const auto most = images.first(std::min(images.size(), largest_gpu_batch));
    const auto alike = most.first(
        std::ranges::find_if(most, [&](const Strided& image) { return image.size() != size; }) -
        most.begin());
    Sizes sizes = blueprint.answer_sizes(size, answer);
    const Index length = sizes[1] * sizes[2] * sizes[3];
    sizes[0] = std::ssize(alike);
    values.resize(sizes[0] * length);
    const Strided answers =
        Strided::packed(values.data(), std::is_integral_v<T> ? DType::i32 : DType::f32, sizes);
    run({alike, answers}, answer, batch_size);
    for (Index i = 0; i < sizes[0]; ++i) {
      use(std::span(values).subspan(i * length, length), answers.size());
    }
    images = images.subspan(alike.size());
  }
}

std::vector<Guesses> Predictor::State::classify(std::span<const Strided> images, int top,
                                                Index batch_size) {
  if (blueprint.gives_masks()) {
    throw InputError(model.config().source + ": this model gives masks, not labels");
  }
  std::vector<Guesses> results;
  each_answer<float>(images, Answer::scores, batch_size, [&](std::span<float> scores, ImageSize) {
    apply_softmax(scores);
    results.push_back(largest(scores, top));
  });
  return results;
}

std::vector<Mask> Predictor::State::segment(std::span<const Strided> images, Index batch_size) {
  if (!blueprint.gives_masks()) {
    throw InputError(model.config().source + ": this model gives labels, not masks");
  }
  std::vector<Mask> masks;
  each_answer<std::int32_t>(images, Answer::classes, batch_size, [&](auto classes, ImageSize size) {
    masks.push_back({size, 1, {classes.begin(), classes.end()}});
  });
  return masks;
}

Guesses Predictor::State::largest(std::span<const float> shares, int top) const {
  if (top < 1) throw InputError("top is " + std::to_string(top) + ", but must be at least 1");
  std::vector<std::int32_t> order(shares.size());
  std::ranges::iota(order, 0);
  const auto last = order.begin() + std::min<std::ptrdiff_t>(top, std::ssize(order));
  std::ranges::partial_sort(order, last, {}, [&](int i) { return std::pair(-shares[i], i); });
  Guesses best;
  for (const std::int32_t index : std::span(order.begin(), last)) {
    best.push_back({index, class_name(model.config().data.class_names, index), shares[index]});
  }
  return best;
}

}  // namespace wick
