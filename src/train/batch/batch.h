#pragma once

// The first stage of a step: from a split on the device to a batch that a network can read.

#include "io/data_set.h"
#include "wick/graph.h"

namespace wick {

/// Which samples each step takes. An epoch is `steps_per_epoch` batches from `first` onwards.
struct BatchOrder {
  std::int64_t batch_size = 1;
  std::int64_t steps_per_epoch = 1;
  std::int64_t first = 0;
  /// In another order each epoch, which depends only on the clock's seed.
  bool shuffled = false;
};

struct Batch {
  Value images;
  Value labels;
};

/// A whole split, held on a device as bytes.
class DeviceSplit {
 public:
  /// Without `normalization`, pixels are only scaled to 0..1.
  DeviceSplit(const Split& split, const PixelStatistics& normalization, Device device);

  /// Appends the op that forms the batch of the clock's step.
  Batch gather(Value clock, const BatchOrder& order, DType dtype) const;
  std::int64_t size() const { return pixels_.shape()[0]; }

 private:
  Tensor pixels_;
  Tensor labels_;
  Tensor affine_;
};

}  // namespace wick
