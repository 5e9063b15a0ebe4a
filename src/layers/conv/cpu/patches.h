#pragma once

// A convolution as one product with the matrix of the input's patches. That matrix is never made:
// in a padded copy of the images, each of its elements lies at a patch's corner plus a tap's
// offset.

#include <vector>

#include "layers/conv/conv.h"
#include "layers/linear/cpu/product.h"
#include "layers/linear/cpu/workers.h"

namespace wick::cpu {

class Patches {
 public:
  static bool suit(const Conv& conv);
  /// As a Candidate counts it.
  static double cost(const Conv& conv);

  explicit Patches(const ConvGeometry& geometry);

  /// The filters that are worked on at once.
  Index band() const { return std::min(block_columns(), round_up(geometry_.y[1], panel_width)); }
  Index scratch_floats() const;
  /// Gives the images with their padding, which are in `scratch` unless there is none.
  const float* pad(const float* x, float* scratch) const;
  /// Writes where the patches of these pixels of the output start.
  void find_corners(Range pixels, Index* corners) const;
  /// In the order of a filter's weights.
  const Index* taps() const { return taps_.data(); }
  Index depth() const { return std::ssize(taps_); }

 private:
  ConvGeometry geometry_;
  /// The rows of a padded image, and the floats in each.
  Index height_;
  Index line_;
  std::vector<Index> taps_;
};

Kernel patches_forward(const Conv& conv);
Kernel patches_weight_gradient(const Conv& conv);

inline Kernel patches_kernel(const Conv& conv) {
  return conv.pass == Conv::Pass::forward ? patches_forward(conv) : patches_weight_gradient(conv);
}

}  // namespace wick::cpu
