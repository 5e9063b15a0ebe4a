#pragma once

// The bodies of group norm's passes over images. A row is one pixel of every image, and column
// n * C + c is channel c of image n.

#include "layers/batch_norm/kernels.h"
#include "layers/channelwise/chain.h"

namespace wick {

struct ImageColumns {
  Divisor channels;
  Index pixels;

  WICK_INLINE Index channel(Index column) const { return channels.divide(column).remainder; }
  WICK_INLINE Index operator()(Index row, Index column) const {
    const Divisor::Result place = channels.divide(column);
    return (place.quotient * pixels + row) * channels.value() + place.remainder;
  }
};

/// The inputs that every pass after the moments starts with.
template <class T>
struct GroupInputs {
  GroupInputs(const ImageColumns& layout, const Buffers& b)
      : at(layout), x(b.in<T>(0)), mean(b.in<float>(1)), inverse(b.in<float>(2)) {}

  /// (x - mean) * inverse * weight + bias.
  template <int V>
  WICK_INLINE Affine<V> affine(Index column, const float* weight, const float* bias) const {
    const Index c = at.channel(column);
    Affine<V> result{load<V>(mean + column), load<V>(inverse + column), load_or<V>(bias, c, 0)};
    const Vec<V> weights = load_or<V>(weight, c, 1);
    each<V>([&](int i) { result.scale[i] *= weights[i]; });
    return result;
  }

  ImageColumns at;
  const T* x;
  const float* mean;
  const float* inverse;
};

template <class T, int V>
struct GroupNormBody : VectorBody {
  static constexpr int in_flight = 4;

  GroupInputs<T> in;
  const float* weight;
  const float* bias;
  T* y;

  WICK_INLINE Affine<V> constants(Index c) const { return in.template affine<V>(c, weight, bias); }
  WICK_INLINE Packed<T, V> fetch_row(Index row, Index c) const {
    return fetch<V>(in.x + in.at(row, c));
  }
  WICK_INLINE void operator()(const Affine<V>& affine, const Packed<T, V>& got, Index row,
                              Index c) const {
    store<V>(y + in.at(row, c), preactivation<V>(affine, got.unpack(), {}));
  }
};

template <class T, int V>
struct GroupBackwardRows {
  static constexpr int in_flight = 4;
  struct Row {
    Packed<T, V> x, dy;
  };

  GroupInputs<T> in;
  const T* dy;

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    return {fetch<V>(in.x + in.at(row, c)), fetch<V>(dy + in.at(row, c))};
  }
};

struct StoreBothSums {
  float* first;
  float* second;

  WICK_INLINE void operator()(Index c, const Totals& totals) const {
    first[c] = static_cast<float>(totals.first);
    second[c] = static_cast<float>(totals.second);
  }
};

template <class T, int V>
struct ImageSumsBody : GroupBackwardRows<T, V> {
  StoreBothSums finish;

  WICK_INLINE Affine<V> constants(Index c, Index /*first_row*/) const {
    return this->in.template affine<V>(c, nullptr, nullptr);
  }
  WICK_INLINE void operator()(const Affine<V>& normalize,
                              const typename GroupBackwardRows<T, V>::Row& got, Index /*row*/,
                              Index /*c*/, Sums<V>& sums) const {
    const Vec<V> x = got.x.unpack();
    const Vec<V> dy = got.dy.unpack();
    each<V>([&](int i) {
      sums.first[i] += dy[i] * normalize(x[i], i);
      sums.second[i] += dy[i];
    });
  }
  WICK_INLINE static Totals widen(Totals sums, Index /*rows*/, Index /*first_row*/, Index /*c*/) {
    return sums;
  }
};

template <class T, int V>
struct GroupGradientBody : GroupBackwardRows<T, V> {
  struct Constants {
    Vec<V> gain;
    /// What the group's own mean and variance take away.
    Affine<V> taken;
  };

  const float* weight;
  const float* slope;
  const float* offset;
  T* dx;

  WICK_INLINE Constants constants(Index c) const {
    const Affine<V> forward = this->in.template affine<V>(c, weight, nullptr);
    const Vec<V> inverse = load<V>(this->in.inverse + c);
    Affine<V> taken{forward.mean, load<V>(slope + c), load<V>(offset + c)};
    each<V>([&](int i) {
      taken.scale[i] *= inverse[i] * inverse[i];
      taken.bias[i] *= inverse[i];
    });
    return {forward.scale, taken};
  }

  WICK_INLINE void operator()(const Constants& known,
                              const typename GroupBackwardRows<T, V>::Row& got, Index row,
                              Index c) const {
    const Vec<V> x = got.x.unpack();
    Vec<V> grad = got.dy.unpack();
    each<V>([&](int i) { grad[i] = known.gain[i] * grad[i] - known.taken(x[i], i); });
    store<V>(dx + this->in.at(row, c), grad);
  }
};

}  // namespace wick
