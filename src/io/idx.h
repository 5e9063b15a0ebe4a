#pragma once

// MNIST's format: a file of images and a file of labels for each split, gzipped or not.

#include "io/data_set.h"

namespace wick {

/// `prefix` is "train" or "t10k". Throws InputError if only one of the two files is there.
std::optional<SplitFiles> find_idx_split(const std::filesystem::path& folder,
                                         const std::string& prefix);

/// Finds the labels beside a file named PREFIX-images...
SplitFiles idx_split_of(const std::filesystem::path& images);

Split read_idx_split(const SplitFiles& files);

}  // namespace wick
