#pragma once

#include <cstdint>

namespace wick {

/// Which samples each step takes. An epoch is `steps_per_epoch` batches from `first` onwards.
struct BatchOrder {
  std::int64_t batch_size = 1;
  std::int64_t steps_per_epoch = 1;
  std::int64_t first = 0;
  /// In another order each epoch, which depends only on the clock's seed.
  bool shuffled = false;

  bool operator==(const BatchOrder&) const = default;
};

}  // namespace wick
