#pragma once

#include "backend/vector.h"
#include "layers/product/product.h"
#include "layers/product/walk.h"

namespace wick {

/// A factor that may have one channel for all, or be left out.
template <class T>
struct Operand {
  Operand(const Buffers& buffers, const Types& types, std::size_t input)
      : data(buffers.in<T>(input)), repeats(types[input].shape.channels() == 1) {}

  /// Kept apart from `values`, so that nothing waits for one load before starting the next.
  template <int V>
  struct Fetched {
    Packed<T, V> all;
    T one;
  };

  template <int V>
  WICK_INLINE Fetched<V> fetch_at(Index offset) const {
    return {fetch_optional<V>(repeats ? nullptr : data, offset),
            repeats && data != nullptr ? data[offset] : T{}};
  }

  template <int V>
  WICK_INLINE Vec<V> values(const Fetched<V>& got) const {
    if (!repeats) return got.all.unpack();
    return splat<V>(data != nullptr ? static_cast<float>(got.one) : 1.0F);
  }

  const T* data;
  bool repeats;
};

/// The product at a row and a column, each of which stands for some of the axes.
template <class T, int V>
struct ProductTerms {
  static constexpr int in_flight = 4;
  struct Row {
    typename Operand<T>::template Fetched<V> a, b;
  };

  Operand<T> a;
  Operand<T> b;
  Walk rows;
  Walk columns;

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    const Offsets down = rows[row];
    const Offsets across = columns[c];
    return {a.template fetch_at<V>(down.a + across.a), b.template fetch_at<V>(down.b + across.b)};
  }

  WICK_INLINE Vec<V> product(const Row& got, float factor) const {
    Vec<V> result = a.template values<V>(got.a);
    const Vec<V> other = b.template values<V>(got.b);
    each<V>([&](int i) { result[i] *= factor * other[i]; });
    return result;
  }
};

template <class T, int V>
struct ProductBody : ProductTerms<T, V> {
  T* y;
  Index channels;
  float factor;

  WICK_INLINE static Nothing constants(Index /*c*/) { return {}; }
  WICK_INLINE void operator()(Nothing /*constants*/, const typename ProductTerms<T, V>::Row& got,
                              Index row, Index c) const {
    store<V>(y + row * channels + c, this->product(got, factor));
  }
};

template <class T>
struct StoreSum {
  T* y;
  float factor;

  WICK_INLINE void operator()(Index c, const Totals& totals) const {
    y[c] = static_cast<T>(static_cast<float>(totals.first * factor));
  }
};

template <class T, int V>
struct SumProductBody : ProductTerms<T, V> {
  StoreSum<T> finish;

  WICK_INLINE static Nothing constants(Index /*c*/, Index /*first_row*/) { return {}; }
  WICK_INLINE void operator()(Nothing /*constants*/, const typename ProductTerms<T, V>::Row& got,
                              Index /*row*/, Index /*c*/, Sums<V>& sums) const {
    const Vec<V> terms = this->product(got, 1);
    each<V>([&](int i) { sums.first[i] += terms[i]; });
  }
  WICK_INLINE static Totals widen(Totals sums, Index /*rows*/, Index /*first_row*/, Index /*c*/) {
    return sums;
  }
};

template <class Vectors>
Kernel make_kernel(const Product& op, const KernelRequest& request) {
  const Types& in = request.inputs;
  const Walk rows(op.shape, {true, false, true, true}, in[0].shape, in[1].shape);
  const Walk columns(op.shape, {false, true, false, false}, in[0].shape, in[1].shape);
  return Vectors::map(
      request, request.outputs[0], [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
        return ProductBody<T, V>{
            {{b, in, 0}, {b, in, 1}, rows, columns}, b.out<T>(0), columns.length(), op.factor};
      });
}

template <class Vectors>
Kernel make_kernel(const SumProduct& op, const KernelRequest& request) {
  const Types& in = request.inputs;
  const auto [n, c, h, w] = op.shape.nchw();
  const Walk summed(in[0].shape, {n == 1, c == 1, h == 1, w == 1}, in[0].shape, in[1].shape);
  const Walk kept(in[0].shape, {n > 1, c > 1, h > 1, w > 1}, in[0].shape, in[1].shape);
  const auto make_body = [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
    return SumProductBody<T, V>{{{b, in, 0}, {b, in, 1}, summed, kept}, {b.out<T>(0), op.factor}};
  };
  return Vectors::sum(request, {{summed.length(), kept.length()}, in[0].dtype}, make_body, c);
}

}  // namespace wick
