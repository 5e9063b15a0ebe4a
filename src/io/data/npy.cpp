#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/data/formats.h"
#include "io/data/npy_file.h"
#include "io/data/parallel.h"

namespace wick {
namespace {

namespace fs = std::filesystem;

/// Patterns of a split's images, where {} is the split's name, each with those of its labels.
struct Naming {
  const char* images;
  std::vector<const char*> labels;
};

const std::array<Naming, 3> namings{{{"{}_images.npy", {"{}_labels.npy", "{}_masks.npy"}},
                                     {"x_{}.npy", {"y_{}.npy"}},
                                     {"{}_x.npy", {"{}_y.npy"}}}};

std::string spelled(const char* pattern, const std::string& split) {
  return fmt::format(fmt::runtime(pattern), split);
}

fs::path labels_beside(const fs::path& images) {
  const std::string name = lowercase(images.filename().string());
  for (const Naming& naming : namings) {
    const std::string_view pattern = naming.images;
    const std::string_view front = pattern.substr(0, pattern.find('{'));
    const std::string_view back = pattern.substr(front.size() + 2);
    if (!name.starts_with(front) || !name.substr(front.size()).ends_with(back)) continue;
    const std::string split = name.substr(front.size(), name.size() - front.size() - back.size());
    std::vector<std::string> wanted;
    for (const char* each : naming.labels) wanted.push_back(spelled(each, split));
    const fs::path folder = images.has_parent_path() ? images.parent_path() : ".";
    fs::path found = find_entry(list_folder(folder), wanted);
    if (found.empty()) throw InputError((folder / wanted[0]).string() + ": the file is missing");
    return found;
  }
  throw InputError(images.string() + ": expected a name such as test_images.npy or x_test.npy");
}

bool is_whole_below(double value, double end) {
  return value >= 0 && value < end && value == std::floor(value);
}

class NpyReader final : public SampleReader {
 public:
  NpyReader(NpyFile images, NpyFile labels)
      : images_(std::move(images)), labels_(std::move(labels)) {
    const std::vector<std::int64_t>& sizes = images_.sizes();
    if (sizes.size() != 3 && sizes.size() != 4) {
      images_.refuse_shape("images are NxHxW, NxHxWxC or NxCxHxW");
    }
    // The channels are the shorter of the two axes that they could be.
    is_planar_ = sizes.size() == 4 && sizes[1] < sizes[3] && sizes[3] > 4;
    const auto size = [&](std::size_t axis) { return static_cast<int>(sizes[axis]); };
    info_ = is_planar_ ? ImageInfo{{size(2), size(3)}, size(1)}
                       : ImageInfo{{size(1), size(2)}, sizes.size() == 4 ? size(3) : 1};
    if (!images_.holds_bytes()) scale_ = find_scale();
  }

  std::string name(std::int64_t sample) const override {
    return element_name(images_.path(), sample);
  }
  std::string mask_name(std::int64_t sample) const override {
    return element_name(labels_.path(), sample);
  }
  Stamp stamp(std::int64_t sample) const override { return {hash_together(stamp_, sample)}; }
  ImageInfo info(std::int64_t /*sample*/) const override { return info_; }

  Image image(std::int64_t sample, ReadOptions /*options*/) const override {
    const std::int64_t length = images_.row_length();
    Image result{info_.size, info_.channels};
    const auto arrange = [&](const auto& pixel_at) {
      const std::int64_t planes = is_planar_ ? info_.channels : 1;
      for (std::int64_t plane = 0, from = 0; plane < planes; ++plane) {
        for (std::int64_t to = plane; to < length; to += planes) {
          result.samples[to] = static_cast<std::uint8_t>(pixel_at(from++));
        }
      }
    };
    if (images_.holds_bytes()) {
      arrange(
          [bytes = images_.bytes(sample * length, length)](std::int64_t i) { return bytes[i]; });
    } else {
      const std::vector<double> values = images_.values(sample * length, length);
      arrange([&](std::int64_t i) { return std::lrint(values[i] * scale_); });
    }
    return result;
  }

  Mask mask(std::int64_t sample) const override {
    Mask result{info_.size};
    const std::vector<double> values =
        labels_.values(sample * info_.size.area(), info_.size.area());
    std::ranges::transform(values, result.samples.begin(), [&](double value) {
      if (is_whole_below(value, 1 << 16)) return static_cast<std::uint16_t>(value);
      throw InputError(fmt::format("{}: it holds {}, but masks hold whole numbers from 0 to 65535",
                                   mask_name(sample), value));
    });
    return result;
  }

 private:
  /// Floats run to 1 or to 255, and only all of them together say which.
  double find_scale() const {
    // Resizing and rounding overshoot a little.
    constexpr double slack = 0.49 / 255;
    constexpr std::int64_t piece = 1 << 16;
    const std::int64_t count = images_.sizes()[0] * images_.row_length();
    std::atomic<bool> exceeds_one = false;
    on_all_cores((count + piece - 1) / piece, [&](std::int64_t i) {
      for (const double value : images_.values(i * piece, std::min(piece, count - i * piece))) {
        if (value > 1 + slack && !exceeds_one) exceeds_one = true;
        if (value >= -slack && value <= 255 + slack) continue;
        images_.fail(fmt::format(
            "it holds {:g}, but pixels run from 0 to 1 or from 0 to 255; save them without "
            R"(normalising, and give that as "mean" and "std")",
            value));
      }
    });
    return exceeds_one || !images_.holds_floats() ? 1 : 255;
  }

  NpyFile images_;
  NpyFile labels_;
  std::uint64_t stamp_ =
      hash_together(stamp_of(images_.path()).hash, stamp_of(labels_.path()).hash);
  ImageInfo info_;
  bool is_planar_ = false;
  double scale_ = 1;
};

}  // namespace

fs::path locate_npy(const fs::path& folder, Part part) {
  std::vector<std::string> names;
  for (const std::string& split : names_of(part)) {
    for (const Naming& naming : namings) names.push_back(spelled(naming.images, split));
  }
  return find_entry(list_folder(folder), names);
}

Source read_npy(const fs::path& images, Findings& /*findings*/) {
  const NpyFile pixels(images);
  const NpyFile labels(labels_beside(images));
  const std::int64_t count = pixels.sizes()[0];
  Source source{.origin = images,
                .reader = std::make_shared<NpyReader>(pixels, labels),
                .samples = numbers_below(count),
                .has_masks = labels.sizes().size() > 2,
                .is_array = true};
  const auto [height, width] = source.reader->info(0).size;
  const std::vector<std::vector<std::int64_t>> fitting{{count},
                                                       {count, 1},
                                                       {count, height, width},
                                                       {count, 1, height, width},
                                                       {count, height, width, 1}};
  if (!std::ranges::contains(fitting, labels.sizes())) {
    labels.refuse_shape(fmt::format("{0} needs {1} class numbers, or masks of {1}x{2}x{3}",
                                    images.filename().string(), count, height, width));
  }
  if (source.has_masks) return source;
  for (const double label : labels.values(0, count)) {
    if (!is_whole_below(std::abs(label), 1 << 30)) {
      labels.fail(fmt::format("it holds {}, but labels are whole numbers below 2^30", label));
    }
    source.labels.push_back(static_cast<std::int32_t>(label));
  }
  return source;
}

}  // namespace wick
