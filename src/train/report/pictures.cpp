#include "train/report/pictures.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "io/data/parallel.h"
#include "train/json_output.h"
#include "train/metrics/count.h"
#include "train/network.h"
#include "train/predict/plan.h"
#include "wick/predictor.h"

namespace wick {
namespace {

constexpr int longest_mistake_side = 160;
constexpr int longest_overlay_side = 320;
constexpr std::size_t worst_overlays = 4;
constexpr std::int64_t other_overlays = 4;

std::string data_url(const Image& image) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const std::vector<std::byte> png = encode_png(image);
  std::string url = "data:image/png;base64,";
  for (std::size_t at = 0; at < png.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, png.size() - at);
    unsigned bits = 0;
    for (std::size_t i = 0; i < 3; ++i) {
      bits = bits << 8 | (i < count ? to_integer<unsigned>(png[at + i]) : 0);
    }
    for (std::size_t i = 0; i < 4; ++i) url += i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return url;
}

template <class Picture>
Picture shrunk(const Picture& picture, int longest_side) {
  const auto [height, width] = picture.size;
  const Index longest = std::max(height, width);
  if (longest <= longest_side) return picture;
  const auto scaled = [&](Index side) {
    return static_cast<int>(ceil_div(side * longest_side, longest));
  };
  return resize(picture, {scaled(height), scaled(width)});
}

/// Arrays can have any number of channels; of those that are not RGB, the first is shown.
Image viewable(const Image& image, int longest_side) {
  if (image.channels == 3) return shrunk(image, longest_side);
  Image grey{image.size};
  for (std::size_t i = 0; i < grey.samples.size(); ++i) {
    grey.samples[i] = image.samples[i * image.channels];
  }
  return shrunk(grey, longest_side);
}

/// Paints masks, and remembers which classes it has used.
class Painter {
 public:
  explicit Painter(const Config& config)
      : counted_{static_cast<int>(config.data.classes), ignored_label(config)} {}

  /// Ignored pixels are black.
  Image classes(const Mask& mask) {
    Image image{mask.size, 3};
    for (std::size_t i = 0; i < mask.samples.size(); ++i) {
      if (!counted_.contains(mask.samples[i])) continue;
      used_.insert(mask.samples[i]);
      std::ranges::copy(class_colour(mask.samples[i]), &image.samples[3 * i]);
    }
    return image;
  }

  /// White where the guess is wrong, and the share of the counted pixels that are.
  std::pair<Mask, double> errors(const Mask& truth, const Mask& guess) const {
    Mask wrong{truth.size};
    double counted = 0;
    for (std::size_t i = 0; i < truth.samples.size(); ++i) {
      if (!counted_.contains(truth.samples[i])) continue;
      ++counted;
      if (truth.samples[i] != guess.samples[i]) wrong.samples[i] = 255;
    }
    return {wrong, static_cast<double>(std::ranges::count(wrong.samples, 255)) / counted};
  }

  std::string legend() const {
    std::vector<std::string> entries;
    for (const int index : used_) {
      entries.push_back(
          fmt::format(R"([{},"#{:02x}"])", index, fmt::join(class_colour(index), "")));
    }
    return fmt::format("[{}]", fmt::join(entries, ","));
  }

 private:
  CountedLabels counted_;
  std::set<int> used_;
};

std::vector<std::int64_t> samples_to_overlay(const Evaluation& figures) {
  std::vector<std::int64_t> samples;
  for (const Mistake& mistake : figures.mistakes) {
    if (samples.size() < worst_overlays) samples.push_back(mistake.sample);
  }
  for (std::int64_t i = 0; i < other_overlays; ++i) {
    const std::int64_t sample = figures.samples * (2 * i + 1) / (2 * other_overlays);
    if (!std::ranges::contains(samples, sample)) samples.push_back(sample);
  }
  return samples;
}

}  // namespace

std::string mistake_pictures(const Evaluation& figures, const Split& split) {
  std::vector<std::string> entries(figures.mistakes.size());
  on_all_cores(std::ssize(entries), [&](std::int64_t i) {
    const auto& [sample, truth, guess, probability] = figures.mistakes[i];
    entries[i] =
        fmt::format(R"({{"name":{},"truth":{},"guess":{},"probability":{},"image":"{}"}})",
                    json_string(split.name(sample)), truth, guess, json_number(probability),
                    data_url(viewable(split.image(sample), longest_mistake_side)));
  });
  return fmt::format(R"("mistakes":[{}])", fmt::join(entries, ","));
}

std::string mask_pictures(const Evaluation& figures, const Split& split, Model& model) {
  // At evaluation's batch size the kernels are already chosen, and give the same masks.
  const std::int64_t batch_size = std::min(model.config().train.batch_size, split.size());
  const ImageSize size = model.config().data.size();
  Blueprint blueprint(model, false);
  const auto plan = Plan::compile(blueprint, {batch_size, size, Answer::classes});
  const std::vector<std::int64_t> samples = samples_to_overlay(figures);
  std::vector<Image> images;
  std::vector<Strided> views;
  for (const std::int64_t sample : samples) {
    views.push_back(Strided::of(images.emplace_back(split.image(sample))));
  }
  std::vector<std::int32_t> classes(images.size() * size.area());
  const Strided answers =
      Strided::packed(classes.data(), DType::i32, {std::ssize(images), 1, size.height, size.width});
  for (std::int64_t first = 0; first < std::ssize(images); first += batch_size) {
    const std::int64_t count = std::min(batch_size, std::ssize(images) - first);
    plan->run({std::span(views).subspan(first, count), answers.images(first, count)});
  }
  std::vector<Mask> guesses;
  for (auto first = classes.begin(); first != classes.end(); first += size.area()) {
    guesses.push_back({size, 1, {first, first + size.area()}});
  }

  Painter painter(model.config());
  std::vector<std::string> entries;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Mask truth = split.mask(samples[i]);
    const auto [wrong, share] = painter.errors(truth, guesses[i]);
    const Mask errors = shrunk(wrong, longest_overlay_side);
    entries.push_back(fmt::format(
        R"({{"name":{},"isWorst":{},"wrong":{},"image":"{}","truth":"{}","guess":"{}","errors":"{}"}})",
        json_string(split.name(samples[i])), i < std::min(worst_overlays, figures.mistakes.size()),
        json_number(share), data_url(viewable(images[i], longest_overlay_side)),
        data_url(painter.classes(shrunk(truth, longest_overlay_side))),
        data_url(painter.classes(shrunk(guesses[i], longest_overlay_side))),
        data_url({errors.size, 1, {errors.samples.begin(), errors.samples.end()}})));
  }
  return fmt::format(R"("overlays":[{}],"legend":{})", fmt::join(entries, ","), painter.legend());
}

}  // namespace wick
