#pragma once

#include "layers/channelwise/channelwise.h"

namespace wick {

/// The gates of V neighbouring channels.
template <class T, int V>
struct Gates {
  static constexpr int per_byte = bytes_per_gate / sizeof(T);
  static constexpr int bytes = ceil_div(V, per_byte);

  WICK_INLINE static void save(std::uint8_t* gates, Index at, const Vec<V>& z) {
    Vec<bytes, int> bits{};
    for (int i = 0; i < V; ++i) bits[i / per_byte] |= (z[i] <= 0 ? 0 : 1) << i % per_byte;
    store<bytes>(gates + static_cast<std::size_t>(at) / per_byte, bits);
  }

  WICK_INLINE void apply(Vec<V>& grad) const {
    each<V>([&](int i) {
      grad[i] = (bits.items[i / per_byte] >> i % per_byte & 1) != 0 ? grad[i] : 0;
    });
  }

  Packed<std::uint8_t, bytes> bits;
};

template <class T, int V, bool Rare>
struct ChainForwardBody : VectorBody {
  static constexpr int in_flight = 4;
  struct Row {
    Packed<T, V> x, before, after;
  };

  ChainInputs<T> in;
  T* y;
  std::uint8_t* gates;

  WICK_INLINE Affine<V> constants(Index c) const { return in.template affine<V>(c); }

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    const Index at = row * in.channels + c;
    return {fetch<V>(in.x + at), fetch_optional<V>(in.before, at), fetch_optional<V>(in.after, at)};
  }

  WICK_INLINE void operator()(const Affine<V>& affine, const Row& got, Index row, Index c) const {
    Vec<V> z = preactivation<V>(affine, got.x.unpack(), got.before.unpack());
    if (V > 1 && !Rare && gates != nullptr) Gates<T, V>::save(gates, row * in.channels + c, z);
    in.chain.activation.template apply<V, Rare>(z);
    if (in.after != nullptr) {
      const Vec<V> after = got.after.unpack();
      each<V>([&](int i) { z[i] += after[i]; });
    }
    store<V>(y + row * in.channels + c, z);
  }
};

/// Some of the channels of a matrix.
template <class T>
struct Columns {
  const T* first;
  Index pitch;

  WICK_INLINE const T* at(Index row, Index c) const { return first + row * pitch + c; }
};

/// One row of a backward pass.
template <class T, int V, bool Rare>
struct BackwardRow {
  Packed<T, V> x, before, dy;

  WICK_INLINE static BackwardRow at(const ChainInputs<T>& in, Index offset, const T* grad) {
    return {fetch_optional<V>(in.x, offset), fetch_optional<V>(in.before, offset), fetch<V>(grad)};
  }

  /// The activation's input is recomputed, which costs less than reading a saved copy.
  WICK_INLINE Vec<V> preactivation_grad(const Chain& chain, const Affine<V>& affine) const {
    Vec<V> grad = dy.unpack();
    chain.activation.backward<V, Rare>(preactivation<V>(affine, x.unpack(), before.unpack()), grad);
    return grad;
  }
};

struct StoreParameterGradients {
  const float* variance;
  float eps;
  float* dweight;
  float* dbias;

  WICK_INLINE void operator()(Index c, const Totals& totals) const {
    const float inverse = variance != nullptr ? inverse_deviation(variance[c], eps) : 1;
    if (dweight != nullptr) dweight[c] = static_cast<float>(totals.first) * inverse;
    if (dbias != nullptr) dbias[c] = static_cast<float>(totals.second);
  }
};

template <class T, int V, bool Rare>
struct ChainSumsBody {
  static constexpr int in_flight = 4;
  using Row = BackwardRow<T, V, Rare>;

  ChainInputs<T> in;
  Columns<T> dy;
  T* preactivation_grad;
  StoreParameterGradients finish;

  WICK_INLINE Affine<V> constants(Index c, Index /*first_row*/) const {
    return in.template affine<V>(c);
  }

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    return Row::at(in, row * in.channels + c, dy.at(row, c));
  }

  WICK_INLINE void operator()(const Affine<V>& affine, const Row& got, Index row, Index c,
                              Sums<V>& sums) const {
    add(affine, got.x.unpack(), got.preactivation_grad(in.chain, affine), row * in.channels + c,
        sums);
  }

  WICK_INLINE void add(const Affine<V>& affine, const Vec<V>& x, const Vec<V>& grad, Index at,
                       Sums<V>& sums) const {
    each<V>([&](int i) {
      sums.first[i] += grad[i] * (x[i] - affine.mean[i]);
      sums.second[i] += grad[i];
    });
    if (preactivation_grad != nullptr) store<V>(preactivation_grad + at, grad);
  }

  WICK_INLINE static Totals widen(Totals sums, Index /*rows*/, Index /*first_row*/, Index /*c*/) {
    return sums;
  }
};

template <class T, int V>
struct GatedSumsBody : ChainSumsBody<T, V, false> {
  struct Row {
    Packed<T, V> x, dy, second_dy;
    Gates<T, V> gates;
  };

  const std::uint8_t* gates;
  const T* second_dy;

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    const Index at = row * this->in.channels + c;
    return {
        fetch<V>(this->in.x + at),
        fetch<V>(this->dy.first + at),
        fetch_optional<V>(second_dy, at),
        {fetch<Gates<T, V>::bytes>(gates + static_cast<std::size_t>(at) / Gates<T, V>::per_byte)}};
  }

  WICK_INLINE void operator()(const Affine<V>& affine, const Row& got, Index row, Index c,
                              Sums<V>& sums) const {
    Vec<V> grad = got.dy.unpack();
    const Vec<V> second = got.second_dy.unpack();
    each<V>([&](int i) { grad[i] += second[i]; });
    got.gates.apply(grad);
    this->add(affine, got.x.unpack(), grad, row * this->in.channels + c, sums);
  }
};

template <class T, int V, bool Rare>
struct ChainGradientBody : VectorBody {
  static constexpr int in_flight = 3;
  using Row = BackwardRow<T, V, Rare>;

  ChainGradientInputs<T> in;
  Columns<T> dy;
  T* dx;

  WICK_INLINE AffineGradient<V> constants(Index c) const {
    return in.template affine_gradient<V>(c);
  }

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    return Row::at(in, row * in.channels + c, dy.at(row, c));
  }

  WICK_INLINE void operator()(const AffineGradient<V>& backward, const Row& got, Index row,
                              Index c) const {
    const Vec<V> grad = got.preactivation_grad(in.chain, backward.affine);
    store<V>(dx + row * in.channels + c, backward(in.chain, grad, got.x.unpack()));
  }
};

/// Even empty stages cost a lone activation a tenth or more of its time.
template <class T, int V, bool Rare, bool Backward>
struct LoneActivationBody : VectorBody {
  static constexpr int in_flight = 4;
  static constexpr bool computes_much = Rare;
  struct Row {
    Packed<T, V> x, dy;
  };

  Activation activation;
  Columns<T> x;
  Columns<T> dy;
  T* result;

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    return {fetch<V>(x.at(row, c)), Backward ? fetch<V>(dy.at(row, c)) : Packed<T, V>{}};
  }

  WICK_INLINE void operator()(Nothing /*constants*/, const Row& got, Index row, Index c) const {
    Vec<V> values = (Backward ? got.dy : got.x).unpack();
    if constexpr (Backward) {
      activation.backward<V, Rare>(got.x.unpack(), values);
    } else {
      activation.apply<V, Rare>(values);
    }
    store<V>(result + row * x.pitch + c, values);
  }
};

}  // namespace wick
