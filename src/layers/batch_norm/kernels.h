#pragma once

#include "layers/batch_norm/moments.h"

namespace wick {

/// Where a row and a channel lie in a tensor.
struct DenseRows {
  Index channels;
  WICK_INLINE Index operator()(Index row, Index c) const { return row * channels + c; }
};

template <class T, int V, class Layout = DenseRows>
struct MomentsBody {
  static constexpr int in_flight = 8;

  const T* x;
  Layout at;
  StoreMoments finish;

  WICK_INLINE Vec<V> constants(Index c, Index first_row) const {
    return fetch_row(first_row, c).unpack();
  }

  WICK_INLINE Packed<T, V> fetch_row(Index row, Index c) const { return fetch<V>(x + at(row, c)); }

  WICK_INLINE void operator()(const Vec<V>& origin, const Packed<T, V>& got, Index /*row*/,
                              Index /*c*/, Sums<V>& sums) const {
    add_shifted<V>(sums, got.unpack(), origin);
  }

  WICK_INLINE Totals widen(const Totals& sums, Index rows, Index first_row, Index c) const {
    return without_origin(sums, static_cast<float>(x[at(first_row, c)]), rows);
  }
};

template <class Vectors>
Kernel make_kernel(const ChannelMoments& /*op*/, const KernelRequest& request) {
  const TensorType& x = request.inputs[0];
  return Vectors::sum(request, x, [shape = x.shape]<class T, int V>(Lanes<T, V>, const Buffers& b) {
    return MomentsBody<T, V>{
        b.in<T>(0),
        {shape.channels()},
        {b.out<float>(0), b.out<float>(1), 1 / static_cast<double>(shape.rows())}};
  });
}

}  // namespace wick
