#pragma once

#include <array>
#include <optional>

#include "core/backend.h"
#include "io/data/split.h"
#include "train/batch/sampler.h"
#include "wick/executable.h"

namespace wick {

/// Feeds a split through a ring of two halves on the device. A half holds the batches of a stretch
/// of steps; while the device works through one, the host gathers and uploads the other.
class Stream {
 public:
  /// `ring` comes from `ring_for`. `pixels` and `masks` have room for it.
  Stream(Split split, Ring ring, Tensor pixels, Tensor masks);
  static Ring ring_for(const Split& split, Index batch_size);

  /// Runs steps that start at the clock's, and that advance it by one each.
  void run(Executable& executable, const BatchOrder& order, Clock clock, Index steps);

 private:
  struct Stretch {
    BatchOrder order;
    std::uint64_t seed = 0;
    Index number = 0;

    bool operator==(const Stretch&) const = default;
  };

  struct Half {
    std::unique_ptr<Staging> staging;
    std::optional<Stretch> holds;
  };

  Staging& load(const Stretch& stretch);

  Split split_;
  Ring ring_;
  Tensor pixels_;
  Tensor masks_;
  /// After the tensors, so that uploads end before their targets are freed.
  std::array<Half, 2> halves_;
};

}  // namespace wick
