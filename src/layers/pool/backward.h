#pragma once

// Each input pixel gathers from the windows that cover it, so there are no atomics.

#include "layers/pool/forward.h"

namespace wick {

template <class T, int V, int K>
struct PoolGradientBody : VectorBody {
  static constexpr int turns = K > 0 ? most_covering<K> : 1;
  static constexpr int in_flight = K == 2 ? 2 : 1;

  /// For unrolled windows: everything that one pixel reads. A missing window has a zero dy.
  struct Row {
    Packed<T, V> x;
    Packed<T, V> dy[turns];
    Packed<std::uint8_t, V> choice[turns];
    int cell[turns];
  };

  ChainGradientInputs<T> in;
  Window window;
  PixelGrid inputs;
  Choices choices;
  T* dx;
  T* chain_output_grad;

  WICK_INLINE AffineGradient<V> constants(Index c) const {
    return in.template affine_gradient<V>(c);
  }

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    Row got{};
    got.x = fetch_optional<V>(in.x, row * in.channels + c);
    if constexpr (K > 0) {
      covering_windows<K>(window, inputs[row], [&](int turn, const Pixel& output, int cell) {
        const Index at = offset_of(output, c);
        got.dy[turn] = fetch<V>(in.dy + at);
        got.choice[turn] = fetch<V>(static_cast<const std::uint8_t*>(choices.data) + at);
        got.cell[turn] = cell;
      });
    }
    return got;
  }

  WICK_INLINE void operator()(const AffineGradient<V>& backward, const Row& got, Index row,
                              Index c) const {
    Vec<V> grad{};
    const auto gather = [&](const Vec<V>& dy, const Vec<V, int>& choice, int cell) {
      each<V>([&](int i) { grad[i] += choice[i] == cell ? dy[i] : 0; });
    };
    if constexpr (K > 0) {
      WICK_UNROLL
      for (int turn = 0; turn < turns; ++turn) {
        gather(got.dy[turn].unpack(), got.choice[turn].unpack(), got.cell[turn]);
      }
    } else {
      covering_windows<K>(window, inputs[row], [&](int /*turn*/, const Pixel& output, int cell) {
        const Index at = offset_of(output, c);
        gather(load<V>(in.dy + at), choices.get<V>(at), cell);
      });
    }

    const Index at = row * in.channels + c;
    if (chain_output_grad != nullptr) store<V>(chain_output_grad + at, grad);
    const Vec<V> x = got.x.unpack();
    if (in.chain.activation) {
      each<V>([&](int i) { grad[i] = backward.affine(x[i], i) <= 0 ? 0 : grad[i]; });
    }
    store<V>(dx + at, backward(in.chain, grad, x));
  }

  WICK_INLINE Index offset_of(const Pixel& output, Index c) const {
    return window.output_row(output.image, output.y, output.x) * in.channels + c;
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
    covering_windows<0>(window, inputs[row], [&](int /*turn*/, const Pixel& output, int /*cell*/) {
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
