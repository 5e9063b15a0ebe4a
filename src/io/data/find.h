#pragma once

#include <array>

#include "io/data/formats.h"

namespace wick {

/// Where a data set's splits lie.
struct DataFiles {
  std::string format;
  /// By `Part`; empty for a split that is not there.
  std::array<std::filesystem::path, 3> splits = {};
  /// The path was not a data set but one split, which then stands in the place of `Part::train`.
  bool is_one_split = false;

  const std::filesystem::path& operator[](Part part) const {
    return splits.at(static_cast<std::size_t>(part));
  }
  Source read(Part part, Findings& findings) const;
};

/// It only looks, so it is quick. Throws InputError unless it finds a split.
DataFiles find_data(const std::filesystem::path& path, const std::string& format = "auto");

}  // namespace wick
