#pragma once

#include <array>

#include "core/portable.h"
#include "wick/shape.h"

namespace wick {

/// One for each of two tensors.
struct Offsets {
  Index a = 0;
  Index b = 0;
};

/// Turns a position along some of the axes of a shape into offsets in two tensors that are
/// broadcast to that shape. Axes that follow one another in both are merged, to save divisions.
class Walk {
 public:
  /// `walked` picks the axes, in N,C,H,W order.
  Walk(const Shape& shape, std::array<bool, 4> walked, const Shape& a, const Shape& b);

  Index length() const { return length_; }

  WICK_INLINE Offsets operator[](Index position) const {
    // The last axis needs no division, and most walks have no other.
    Offsets at;
    WICK_UNROLL
    for (int i = 0; i < 3; ++i) {
      if (i + 1 >= axes_) break;
      const auto [quotient, remainder] = sizes_[i].divide(position);
      at = {at.a + remainder * strides_[i].a, at.b + remainder * strides_[i].b};
      position = quotient;
    }
    return {at.a + position * last_stride_.a, at.b + position * last_stride_.b};
  }

 private:
  /// The fastest first.
  std::array<Divisor, 4> sizes_{Divisor(), Divisor(), Divisor(), Divisor()};
  std::array<Offsets, 4> strides_;
  Offsets last_stride_;
  int axes_ = 0;
  Index length_ = 1;
};

}  // namespace wick
