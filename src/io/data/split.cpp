#include "io/data/split.h"

#include <cmath>
#include <cstring>

namespace wick {

Split::Split(Shape all, std::vector<std::uint8_t> pixels, std::vector<std::int32_t> classes,
             std::vector<std::uint16_t> masks)
    : shape(std::move(all)),
      labels(std::move(classes)),
      has_masks(!masks.empty()),
      store(std::make_shared<SampleStore>(SampleStore{std::move(pixels), std::move(masks)})),
      name([](std::int64_t sample) { return "sample " + std::to_string(sample); }) {}

ImageSize Split::image_size() const {
  return {static_cast<int>(shape[2]), static_cast<int>(shape[3])};
}

std::size_t Split::image_bytes() const {
  return static_cast<std::size_t>(shape.channels() * image_size().area());
}

std::size_t Split::mask_bytes() const {
  return has_masks ? static_cast<std::size_t>(image_size().area()) * sizeof(std::uint16_t) : 0;
}

Image Split::image(std::int64_t sample) const {
  Image result{image_size(), static_cast<int>(shape.channels())};
  copy({&sample, 1}, result.samples.data(), nullptr);
  return result;
}

Mask Split::mask(std::int64_t sample) const {
  Mask result{image_size()};
  copy({&sample, 1}, nullptr, result.samples.data());
  return result;
}

void Split::copy(std::span<const std::int64_t> samples, void* pixels, void* masks) const {
  const auto copy_part = [&](void* target, const void* source, std::size_t bytes) {
    for (std::size_t i = 0; target != nullptr && bytes > 0 && i < samples.size(); ++i) {
      std::memcpy(static_cast<std::byte*>(target) + i * bytes,
                  static_cast<const std::byte*>(source) + samples[i] * bytes, bytes);
    }
  };
  copy_part(pixels, store->pixels.data(), image_bytes());
  copy_part(masks, store->masks.data(), mask_bytes());
}

PixelStatistics measure_pixels(const Split& split) {
  const auto channels = static_cast<std::size_t>(split.shape.channels());
  // Whole images are summed position by position, which vectorises for any number of channels.
  const auto image = static_cast<std::size_t>(split.shape.elements() / split.size());
  std::vector<std::uint64_t> sums(image);
  std::vector<std::uint64_t> squares(image);
  for (std::size_t first = 0; first < split.store->pixels.size(); first += image) {
    const std::uint8_t* pixels = &split.store->pixels[first];
#pragma omp simd
    for (std::size_t i = 0; i < image; ++i) {
      sums[i] += pixels[i];
      squares[i] += static_cast<std::uint16_t>(pixels[i] * pixels[i]);
    }
  }
  for (std::size_t i = channels; i < image; ++i) {
    sums[i % channels] += sums[i];
    squares[i % channels] += squares[i];
  }
  PixelStatistics statistics;
  const auto count = static_cast<double>(split.shape.rows());
  for (std::size_t channel = 0; channel < channels; ++channel) {
    const double mean = static_cast<double>(sums[channel]) / count;
    const double variance = static_cast<double>(squares[channel]) / count - mean * mean;
    statistics.mean.push_back(mean / 255);
    // A channel that never changes is only shifted.
    statistics.deviation.push_back(variance > 1e-6 ? std::sqrt(variance) / 255 : 1);
  }
  return statistics;
}

}  // namespace wick
