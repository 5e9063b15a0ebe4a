#pragma once

#include "train/batch/batch.h"

namespace wick {

/// A split's tensors, bound to a graph. It has either labels or masks.
struct BoundSplit {
  Value pixels;
  Value labels;
  Value masks;
  Value affine;
  /// The mean of its channels' means, from 0 to 255.
  float grey = 0;
};

/// Appends the ops that form an augmented batch. Throws InputError if the settings do not suit it.
Batch augment(Value clock, const BoundSplit& split, const Sampler& sampler,
              const Augmentation& augmentation, DType dtype);

}  // namespace wick
