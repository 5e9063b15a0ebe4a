#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/data/split.h"

namespace wick {

struct DataSet {
  Split train;
  std::optional<Split> val;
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

}  // namespace wick
