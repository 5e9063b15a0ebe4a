#include "io/data/split.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>
#include <numeric>

#include "core/checksum.h"
#include "core/portable.h"
#include "io/data/arrivals.h"
#include "io/data/cache_file.h"
#include "io/data/parallel.h"

namespace wick {
namespace {

/// What one thread asks the disk for at a time.
constexpr std::size_t bytes_in_group = 1 << 20;

}  // namespace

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

bool Split::is_complete() const { return !store->arrivals || store->arrivals->is_complete(); }

void Split::await() const {
  if (store->arrivals) store->arrivals->await_all();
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
  if (store->arrivals) store->arrivals->await(samples);
  // While decoding takes every core, more threads would only wait for their turn.
  const ThreadLimit limit(is_complete() ? usable_threads() : 1);
  const std::size_t group = std::clamp<std::size_t>(bytes_in_group / sample_bytes(), 1, 32);
  on_all_cores(static_cast<std::int64_t>((samples.size() + group - 1) / group), [&](std::size_t i) {
    const auto part = samples.subspan(i * group, std::min(group, samples.size() - i * group));
    const auto copy_to = [&](void* all, std::size_t bytes, const void* memory, std::size_t start) {
      if (all == nullptr || bytes == 0) return;
      std::byte* target = static_cast<std::byte*>(all) + i * group * bytes;
      if (store->file) return store->file->copy(start, bytes, part, target);
      for (const std::int64_t sample : part) {
        std::memcpy(target, static_cast<const std::byte*>(memory) + sample * bytes, bytes);
        target += bytes;
      }
    };
    copy_to(pixels, image_bytes(), store->pixels.data(), 0);
    copy_to(masks, mask_bytes(), store->masks.data(), size() * image_bytes());
  });
}

std::uint32_t Split::checksum() const {
  await();
  if (store->file) return store->file->checksum();
  std::uint32_t sum = 0;
  const auto add = [&](std::span<const std::byte> all, std::size_t bytes, std::size_t start) {
    for (std::size_t at = 0; at < all.size(); at += bytes) {
      sum += record_checksum(start + at, all.subspan(at, bytes));
    }
  };
  add(std::as_bytes(std::span(store->pixels)), image_bytes(), 0);
  add(std::as_bytes(std::span(store->masks)), mask_bytes(), store->pixels.size());
  return sum;
}

PixelStatistics measure_pixels(const Split& split) {
  const auto channels = static_cast<std::size_t>(split.shape.channels());
  // Stripes of whole pixels are summed position by position, which vectorises for any channels.
  const std::size_t stripe = std::min(256 * channels, split.image_bytes());
  std::vector<std::uint64_t> sums(channels);
  std::vector<std::uint64_t> squares(channels);
  std::mutex mutex;
  const auto group = static_cast<std::int64_t>(ceil_div(bytes_in_group, split.image_bytes()));
  on_all_cores(ceil_div(split.size(), group), [&](std::int64_t number) {
    std::vector<std::int64_t> samples(std::min(group, split.size() - number * group));
    std::ranges::iota(samples, number * group);
    std::vector<std::uint8_t> all(samples.size() * split.image_bytes());
    split.copy(samples, all.data(), nullptr);
    std::vector<std::uint64_t> own_sums(stripe);
    std::vector<std::uint64_t> own_squares(stripe);
    for (std::size_t start = 0; start < all.size(); start += stripe) {
      const std::uint8_t* pixels = &all[start];
      const std::size_t length = std::min(stripe, all.size() - start);
#pragma omp simd
      for (std::size_t i = 0; i < length; ++i) {
        own_sums[i] += pixels[i];
        own_squares[i] += static_cast<std::uint16_t>(pixels[i] * pixels[i]);
      }
    }
    const std::scoped_lock lock(mutex);
    for (std::size_t i = 0; i < stripe; ++i) {
      sums[i % channels] += own_sums[i];
      squares[i % channels] += own_squares[i];
    }
  });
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
