#pragma once

// K is 2 or 3 for the common K-by-K windows with stride 2, whose loops unroll so that all loads
// are in flight together, and 0 for any other window.

#include <algorithm>
#include <bit>

#include "backend/vector.h"
#include "layers/pool/window.h"

namespace wick {

WICK_INLINE bool within(int at, int size) {
  return static_cast<unsigned>(at) < static_cast<unsigned>(size);
}

/// For lanes. From `?:` GCC makes a masked load or store, which costs the CPU far more than a
/// blend.
template <class T>
WICK_INLINE T either(bool condition, T yes, T no) {
#ifdef __CUDACC__
  return condition ? yes : no;
#else
  const int difference = std::bit_cast<int>(yes) ^ std::bit_cast<int>(no);
  return std::bit_cast<T>(std::bit_cast<int>(no) ^ (difference & -static_cast<int>(condition)));
#endif
}

template <int K>
WICK_INLINE WindowAxis fixed(WindowAxis axis) {
  if constexpr (K > 0) {
    axis.kernel = K;
    axis.stride = 2;
  }
  return axis;
}

/// The cells of one window that lie inside the image, for V channels.
template <class T, int V, int K>
class Cells {
 public:
  WICK_INLINE Cells(const Window& window, const Pixel& output, const T* x, Index channels, Index c)
      : x_(x), channels_(channels), y_axis_(fixed<K>(window.y)), x_axis_(fixed<K>(window.x)) {
    top_ = output.y * y_axis_.stride - y_axis_.padding;
    left_ = output.x * x_axis_.stride - x_axis_.padding;
    corner_ = window.input_row(output.image, top_, left_) * channels + c;
    if constexpr (holds) {
      positions([&](int cell, Index at) { fetched_[cell] = fetch<V>(x_ + at); });
    }
  }

  WICK_INLINE int first() const {
    return std::max(-top_, 0) * x_axis_.kernel + std::max(-left_, 0);
  }

  /// Calls `use(cell, values, offset in the tensor)`, row by row.
  template <class Use>
  WICK_INLINE void visit(Use use) const {
    positions([&](int cell, Index at) {
      if constexpr (holds) {
        use(cell, fetched_[cell].unpack(), at);
      } else {
        use(cell, load<V>(x_ + at), at);
      }
    });
  }

 private:
#ifdef __CUDACC__
  static constexpr bool holds = K > 0;
#else
  // The CPU has too few registers, and its first cache is as near as its stack.
  static constexpr bool holds = false;
#endif

  template <class Use>
  WICK_INLINE void positions(Use use) const {
    WICK_UNROLL
    for (int dy = 0; dy < (K > 0 ? K : y_axis_.kernel); ++dy) {
      WICK_UNROLL
      for (int dx = 0; dx < (K > 0 ? K : x_axis_.kernel); ++dx) {
        if (within(top_ + dy, y_axis_.input) && within(left_ + dx, x_axis_.input)) {
          use(dy * (K > 0 ? K : x_axis_.kernel) + dx,
              corner_ + (Index{dy} * x_axis_.input + dx) * channels_);
        }
      }
    }
  }

  const T* x_;
  Index channels_;
  WindowAxis y_axis_;
  WindowAxis x_axis_;
  int top_;
  int left_;
  Index corner_;
  Packed<T, V> fetched_[holds ? K * K : 1];
};

/// Calls `use(window, cell)` for each window that covers a pixel.
template <class Use>
WICK_INLINE void covering_windows(const Window& window, const Pixel& input, Use use) {
  const auto [y, x] = window;
  const int padded_y = input.y + y.padding;
  const int padded_x = input.x + x.padding;
  for (int row = std::min(padded_y / y.stride, y.output - 1);
       row >= 0 && padded_y - row * y.stride < y.kernel; --row) {
    for (int column = std::min(padded_x / x.stride, x.output - 1);
         column >= 0 && padded_x - column * x.stride < x.kernel; --column) {
      use(Pixel{input.image, row, column},
          (padded_y - row * y.stride) * x.kernel + padded_x - column * x.stride);
    }
  }
}

/// The chosen cell of each window, in either of its two widths.
struct Choices {
  /// Matches no cell: a byte holds it as 255, and such a window has at most 255 cells.
  static constexpr int none = -1;

  void* data;
  bool wide;

  template <int V, int K>
  WICK_INLINE void put(Index at, const Vec<V, int>& cells) const {
    if (data == nullptr) return;
    if (K == 0 && wide) return store<V>(static_cast<std::int32_t*>(data) + at, cells);
    store<V>(static_cast<std::uint8_t*>(data) + at, cells);
  }

  template <int V>
  WICK_INLINE Vec<V, int> get(Index at) const {
    return wide ? load<V>(static_cast<const std::int32_t*>(data) + at)
                : load<V>(static_cast<const std::uint8_t*>(data) + at);
  }
};

}  // namespace wick
