#pragma once

// K is 2 or 3 for the common K-by-K windows with stride 2, whose loops unroll so that all loads
// are in flight together, and 0 for any other window.

#include <algorithm>

#include "backend/vector.h"
#include "layers/pool/window.h"

namespace wick {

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
    if constexpr (K > 0) {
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
      if constexpr (K > 0) {
        use(cell, fetched_[cell].unpack(), at);
      } else {
        use(cell, load<V>(x_ + at), at);
      }
    });
  }

 private:
  template <class Use>
  WICK_INLINE void positions(Use use) const {
    WICK_UNROLL
    for (int dy = 0; dy < (K > 0 ? K : y_axis_.kernel); ++dy) {
      WICK_UNROLL
      for (int dx = 0; dx < (K > 0 ? K : x_axis_.kernel); ++dx) {
        if (inside(top_ + dy, y_axis_) && inside(left_ + dx, x_axis_)) {
          use(dy * (K > 0 ? K : x_axis_.kernel) + dx,
              corner_ + (Index{dy} * x_axis_.input + dx) * channels_);
        }
      }
    }
  }

  WICK_INLINE static bool inside(int at, const WindowAxis& axis) {
    return static_cast<unsigned>(at) < static_cast<unsigned>(axis.input);
  }

  const T* x_;
  Index channels_;
  WindowAxis y_axis_;
  WindowAxis x_axis_;
  int top_;
  int left_;
  Index corner_;
  Packed<T, V> fetched_[K > 0 ? K* K : 1];
};

/// How many windows can cover one cell; 0 if that is known only at run time.
template <int K>
constexpr int most_covering = (K + 1) / 2 * ((K + 1) / 2);

/// Calls `use(turn, window, cell)` for each window that covers a pixel. `turn` is below
/// `most_covering<K>` and is a constant once unrolled.
template <int K, class Use>
WICK_INLINE void covering_windows(const Window& window, const Pixel& input, Use use) {
  const WindowAxis y = fixed<K>(window.y);
  const WindowAxis x = fixed<K>(window.x);
  const int last_y = static_cast<int>(static_cast<unsigned>(input.y + y.padding) / y.stride);
  const int last_x = static_cast<int>(static_cast<unsigned>(input.x + x.padding) / x.stride);
  const int reach_y = ceil_div(y.kernel, y.stride);
  const int reach_x = ceil_div(x.kernel, x.stride);
  WICK_UNROLL
  for (int up = 0; up < reach_y; ++up) {
    WICK_UNROLL
    for (int back = 0; back < reach_x; ++back) {
      const Pixel at{input.image, last_y - up, last_x - back};
      const int dy = input.y + y.padding - at.y * y.stride;
      const int dx = input.x + x.padding - at.x * x.stride;
      if (at.y >= 0 && at.y < y.output && dy < y.kernel && at.x >= 0 && at.x < x.output &&
          dx < x.kernel) {
        use(up * reach_x + back, at, dy * x.kernel + dx);
      }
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
