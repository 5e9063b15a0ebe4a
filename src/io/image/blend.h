#pragma once

// The two passes of a resize. Equal bytes take Pillow's arithmetic: 22-bit weights, and rounding
// after each axis.

#include "wick/image.h"

namespace wick::image {

constexpr int weight_bits = 22;

/// Along one axis, each output is a weighted sum of neighbouring inputs.
struct Taps {
  struct Output {
    int first;
    int count;
    std::size_t first_weight;
  };

  /// The inputs that any output reads.
  int begin() const { return outputs.front().first; }
  int end() const { return outputs.back().first + outputs.back().count; }

  std::vector<Output> outputs;
  std::vector<std::int32_t> weights;
};

/// Of the rows from `top` up to `bottom`.
Image blend_across(const Image& image, const Taps& taps, int top, int bottom);
/// `image` starts at the source's row `top`.
Image blend_down(const Image& image, const Taps& taps, int top);

}  // namespace wick::image
