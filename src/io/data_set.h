#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "wick/shape.h"

namespace wick {

/// Labelled images of one size, in the host's memory.
struct Split {
  /// (N,C,H,W).
  Shape shape;
  /// Channels last.
  std::vector<std::uint8_t> pixels;
  std::vector<std::int32_t> labels;
  /// Where each came from, for messages.
  std::string image_source = {};
  std::string label_source = {};

  std::int64_t size() const { return shape[0]; }
};

struct DataSet {
  Split train;
  std::optional<Split> test;
};

/// Where one split lies.
struct SplitFiles {
  std::filesystem::path images;
  std::filesystem::path labels;
};

struct DataFiles {
  SplitFiles train;
  std::optional<SplitFiles> test;
};

/// These only look, so they are quick. They throw InputError, saying what is missing.
DataFiles find_data(const std::filesystem::path& folder);
/// `path` is a data set, whose test split is meant, or one split's images.
SplitFiles find_evaluation_split(const std::filesystem::path& path);

Split read_split(const SplitFiles& files);
/// Reads the splits side by side.
DataSet read_data(const DataFiles& files);

/// For each channel, of pixels scaled to 0..1.
struct PixelStatistics {
  std::vector<double> mean;
  std::vector<double> deviation;
};

PixelStatistics measure_pixels(const Split& split);

}  // namespace wick
