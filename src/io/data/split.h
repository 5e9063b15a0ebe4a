#pragma once

#include <functional>
#include <memory>
#include <span>

#include "wick/image.h"
#include "wick/shape.h"

namespace wick {

class Arrivals;
class CacheFile;

/// Where a split's samples lie: in these vectors, or in a file.
struct SampleStore {
  /// Channels last.
  std::vector<std::uint8_t> pixels = {};
  std::vector<std::uint16_t> masks = {};
  std::shared_ptr<const CacheFile> file = {};
  /// If the split was handed on before its file was filled.
  std::shared_ptr<const Arrivals> arrivals = {};
};

/// Decoded images of one size, with a label or a mask each. Copies share the samples.
struct Split {
  Split() = default;
  /// In memory. One of `labels` and `masks` is empty.
  Split(Shape all, std::vector<std::uint8_t> pixels, std::vector<std::int32_t> classes,
        std::vector<std::uint16_t> masks = {});

  /// (N,C,H,W).
  Shape shape;
  std::vector<std::int32_t> labels;
  bool has_masks = false;
  std::shared_ptr<const SampleStore> store;
  /// A sample's path, or its file and index.
  std::function<std::string(std::int64_t)> name;

  std::int64_t size() const { return shape[0]; }
  ImageSize image_size() const;
  std::size_t image_bytes() const;
  /// 0 without masks.
  std::size_t mask_bytes() const;
  std::size_t sample_bytes() const { return image_bytes() + mask_bytes(); }

  /// Otherwise it is still being decoded, or has turned out unsound. All that reads samples then
  /// waits for them, and throws what is wrong with any.
  bool is_complete() const;
  void await() const;

  Image image(std::int64_t sample) const;
  Mask mask(std::int64_t sample) const;
  /// Copies samples one after another, on all cores. Either target may be null.
  void copy(std::span<const std::int64_t> samples, void* pixels, void* masks) const;

  /// Of the images and masks. It is the same in memory and in a file, which has it ready.
  std::uint32_t checksum() const;
};

/// For each channel, of pixels scaled to 0..1.
struct PixelStatistics {
  std::vector<double> mean;
  std::vector<double> deviation;
};

PixelStatistics measure_pixels(const Split& split);

}  // namespace wick
