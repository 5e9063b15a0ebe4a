#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/image/blend.h"
#include "io/image/raster.h"

namespace wick {
namespace {

/// `source` pixels are scaled to `scaled`, of which `kept` are wanted, from `first` on.
struct Axis {
  int source = 0;
  int scaled = 0;
  int first = 0;
  int kept = scaled;

  double step() const { return static_cast<double>(source) / scaled; }
};

using Axes = std::array<Axis, 2>;

Axes whole(ImageSize source, ImageSize size) {
  image::require_size(size);
  return {Axis{source.height, size.height}, Axis{source.width, size.width}};
}

Axes centre(ImageSize source, int shorter_side, ImageSize crop) {
  image::require_size(crop);
  const auto axis = [&](int side, int kept) {
    const std::int64_t scaled =
        std::int64_t{shorter_side} * side / std::min(source.height, source.width);
    if (scaled < kept || scaled > max_image_pixels) {
      throw InputError("cannot crop " + crop.str() + " from a picture of " + source.str() +
                       " whose shorter side is scaled to " + std::to_string(shorter_side));
    }
    // Halves round to even, as in Python.
    const double first = std::nearbyint(static_cast<double>(scaled - kept) / 2);
    return Axis{side, static_cast<int>(scaled), static_cast<int>(first), kept};
  };
  return {axis(source.height, crop.height), axis(source.width, crop.width)};
}

double response(Filter filter, double distance) {
  const double x = std::abs(distance);
  if (filter == Filter::bilinear) return std::max(0.0, 1 - x);
  // Keys' cubic with a = -0.5.
  if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
  return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

image::Taps taps_along(const Axis& axis, Filter filter) {
  // Shrinking widens the filter, so that every input counts.
  const double width = std::max(axis.step(), 1.0);
  const double reach = (filter == Filter::bilinear ? 1 : 2) * width;
  image::Taps taps;
  std::vector<double> exact;
  for (int i = 0; i < axis.kept; ++i) {
    const double middle = (axis.first + i + 0.5) * axis.step();
    const int begin = std::max(static_cast<int>(std::floor(middle - reach + 0.5)), 0);
    const int end = std::min(static_cast<int>(std::floor(middle + reach + 0.5)), axis.source);
    exact.clear();
    for (int x = begin; x < end; ++x) {
      exact.push_back(response(filter, (x - middle + 0.5) * (1 / width)));
    }
    const double total = std::accumulate(exact.begin(), exact.end(), 0.0);
    taps.outputs.push_back({begin, end - begin, taps.weights.size()});
    for (const double weight : exact) {
      taps.weights.push_back(
          static_cast<std::int32_t>(std::lround(weight / total * (1 << image::weight_bits))));
    }
  }
  return taps;
}

Image resample(const Image& picture, const Axes& axes, Filter filter) {
  const auto& [rows, columns] = axes;
  const image::Taps down = taps_along(rows, filter);
  const image::Taps across = taps_along(columns, filter);
  // The order shows in the rounding. Pillow 13 goes down first where that sheds far more.
  if (rows.source - rows.scaled > std::max(0, 2 * (columns.source - columns.scaled))) {
    return blend_across(blend_down(picture, down, 0), across, 0, rows.kept);
  }
  return blend_down(blend_across(picture, across, down.begin(), down.end()), down, down.begin());
}

/// Steps are added up, not multiplied, so that a centre on a border falls to Pillow's side of it.
std::vector<int> nearest_along(const Axis& axis) {
  std::vector<int> sources;
  double middle = axis.step() / 2;
  for (int i = 0; i < axis.first + axis.kept; ++i, middle += axis.step()) {
    if (i >= axis.first) sources.push_back(std::min(static_cast<int>(middle), axis.source - 1));
  }
  return sources;
}

Mask resample(const Mask& mask, const Axes& axes) {
  const std::vector<int> columns = nearest_along(axes[1]);
  Mask result{{axes[0].kept, axes[1].kept}};
  std::uint16_t* to = result.samples.data();
  for (const int y : nearest_along(axes[0])) {
    for (const int x : columns) *to++ = mask.row(y)[x];
  }
  return result;
}

}  // namespace

Image resize(const Image& image, ImageSize size, Filter filter) {
  image::require_valid(image);
  return size == image.size ? image : resample(image, whole(image.size, size), filter);
}

Mask resize(const Mask& mask, ImageSize size) {
  image::require_valid(mask);
  return resample(mask, whole(mask.size, size));
}

Image resize_and_crop(const Image& image, int shorter_side, ImageSize crop, Filter filter) {
  image::require_valid(image);
  return resample(image, centre(image.size, shorter_side, crop), filter);
}

Mask resize_and_crop(const Mask& mask, int shorter_side, ImageSize crop) {
  image::require_valid(mask);
  return resample(mask, centre(mask.size, shorter_side, crop));
}

}  // namespace wick
