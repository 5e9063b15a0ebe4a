#pragma once

// Each input pixel gathers from the windows that cover it, so there are no atomics.

#include "layers/channelwise/bodies.h"
#include "layers/pool/forward.h"

namespace wick {

/// Visits each input pixel.
template <class T, int V>
struct PoolGradientBody : VectorBody {
  ChainGradientInputs<T> in;
  /// Null where nothing needs it.
  Columns<T> x_rows;
  Window window;
  /// Of what is visited.
  PixelGrid grid;
  Choices choices;
  T* dx;
  T* chain_output_grad;
  bool adds_x;

  WICK_INLINE AffineGradient<V> constants(Index c) const {
    return in.template affine_gradient<V>(c);
  }

  WICK_INLINE void operator()(const AffineGradient<V>& backward, Nothing /*fetched*/, Index row,
                              Index c) const {
    const Packed<T, V> x = fetch_x(row, c);
    Vec<V> grad{};
    covering_windows(window, grid[row], [&](const Pixel& output, int cell) {
      const Index at = window.output_row(output.image, output.y, output.x) * in.channels + c;
      collect(grad, load<V>(in.dy + at), choices.get<V>(at), cell);
    });
    finish(backward, grad, x.unpack(), row * in.channels + c);
  }

  WICK_INLINE Packed<T, V> fetch_x(Index row, Index c) const {
    return fetch_optional<V>(x_rows.first, row * x_rows.pitch + c);
  }

  WICK_INLINE static void collect(Vec<V>& grad, const Vec<V>& dy, const Vec<V, int>& choice,
                                  int cell) {
    each<V>([&](int i) { grad[i] = either(choice[i] == cell, grad[i] + dy[i], grad[i]); });
  }

  WICK_INLINE void finish(const AffineGradient<V>& backward, Vec<V> grad, const Vec<V>& x,
                          Index at) const {
    if (chain_output_grad != nullptr) store<V>(chain_output_grad + at, grad);
    if (adds_x) each<V>([&](int i) { grad[i] += x[i]; });
    if (in.chain.activation) {
      each<V>([&](int i) { grad[i] = backward.affine(x[i], i) <= 0 ? 0 : grad[i]; });
    }
    store<V>(dx + at, backward(in.chain, grad, x));
  }
};

/// With stride 2, visits each 2x2 square of the padded input. Its four pixels share their windows:
/// the one that starts at the square, and for K = 3 those above and to the left.
template <class T, int V, int K>
struct SquareGradientBody : PoolGradientBody<T, V> {
  static constexpr int reach = K - 1;

  WICK_INLINE void operator()(const AffineGradient<V>& backward, Nothing /*fetched*/, Index row,
                              Index c) const {
    const Window& window = this->window;
    const Index channels = this->in.channels;
    const Pixel square = this->grid[row];
    const int top = 2 * square.y - window.y.padding;
    const int left = 2 * square.x - window.x.padding;
    const Index corner = window.input_row(square.image, top, left);
    const auto exists = [&](int pixel) {
      return within(top + pixel / 2, window.y.input) && within(left + pixel % 2, window.x.input);
    };
    const auto row_of = [&](int pixel) { return corner + pixel / 2 * window.x.input + pixel % 2; };

    Packed<T, V> x[4] = {};
    WICK_UNROLL
    for (int pixel = 0; pixel < 4; ++pixel) {
      if (exists(pixel)) x[pixel] = this->fetch_x(row_of(pixel), c);
    }
    // A window that is not there has a zero gradient.
    Packed<T, V> dy[reach * reach] = {};
    Packed<std::uint8_t, V> choice[reach * reach] = {};
    const Index own_window = window.output_row(square.image, square.y, square.x) * channels + c;
    WICK_UNROLL
    for (int w = 0; w < reach * reach; ++w) {
      if (within(square.y - w / reach, window.y.output) &&
          within(square.x - w % reach, window.x.output)) {
        const Index at = own_window - (w / reach * Index{window.x.output} + w % reach) * channels;
        dy[w] = fetch<V>(this->in.dy + at);
        choice[w] = fetch<V>(static_cast<const std::uint8_t*>(this->choices.data) + at);
      }
    }

    WICK_UNROLL
    for (int pixel = 0; pixel < 4; ++pixel) {
      Vec<V> grad{};
      WICK_UNROLL
      for (int w = 0; w < reach * reach; ++w) {
        const int cell_y = pixel / 2 + w / reach * 2;
        const int cell_x = pixel % 2 + w % reach * 2;
        if (cell_y < K && cell_x < K)
          this->collect(grad, dy[w].unpack(), choice[w].unpack(), cell_y * K + cell_x);
      }
      if (exists(pixel))
        this->finish(backward, grad, x[pixel].unpack(), row_of(pixel) * channels + c);
    }
  }
};

/// Visits each 2x2 window, and takes the gradient through the chain that followed it first.
template <class T, int V>
struct ChainUnpoolBody : VectorBody {
  static constexpr int in_flight = 2;
  struct Row {
    BackwardRow<T, V, true> chain;
    Packed<std::uint8_t, V> choice;
  };

  ChainGradientInputs<T> in;
  /// In windows.
  Divisor width;
  const std::uint8_t* choices;
  T* dx;

  WICK_INLINE AffineGradient<V> constants(Index c) const {
    return in.template affine_gradient<V>(c);
  }

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    const Index at = row * in.channels + c;
    return {BackwardRow<T, V, true>::at(in, at, in.dy + at), fetch<V>(choices + at)};
  }

  WICK_INLINE void operator()(const AffineGradient<V>& backward, const Row& got, Index row,
                              Index c) const {
    const Vec<V> grad = backward(in.chain, got.chain.preactivation_grad(in.chain, backward.affine),
                                 got.chain.x.unpack());
    const Vec<V, int> choice = got.choice.unpack();
    const Index corner = 4 * row - 2 * width.divide(row).remainder;
    WICK_UNROLL
    for (int cell = 0; cell < 4; ++cell) {
      Vec<V> share;
      each<V>([&](int i) { share[i] = either(choice[i] == cell, grad[i], 0.0F); });
      store<V>(dx + (corner + cell / 2 * 2 * width.value() + cell % 2) * in.channels + c, share);
    }
  }
};

template <class T, int V>
struct WeightedMeanGradientBody : VectorBody {
  Window window;
  PixelGrid inputs;
  Index channels;
  const T* x;
  const T* dy;
  T* dx;

  WICK_INLINE void operator()(Nothing /*constants*/, Nothing /*fetched*/, Index row,
                              Index c) const {
    const Affine<V> identity{{}, splat<V>(1.0F), {}};
    const Vec<V> own = load<V>(x + row * channels + c);
    Vec<V> grad{};
    covering_windows(window, inputs[row], [&](const Pixel& output, int /*cell*/) {
      const WeightedMean<V> mean(Cells<T, V, 0>(window, output, x, channels, c), identity);
      const Vec<V> incoming =
          load<V>(dy + window.output_row(output.image, output.y, output.x) * channels + c);
      each<V>([&](int i) {
        grad[i] += own[i] < 0 ? 0 : incoming[i] * ((2 * own[i] - mean.value[i]) / mean.divisor[i]);
      });
    });
    store<V>(dx + row * channels + c, grad);
  }
};

}  // namespace wick
