#pragma once

#include <algorithm>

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
    Index offset_in_a;
  };

  Operand<T> a;
  Operand<T> b;
  Walk rows;
  Walk columns;

  WICK_INLINE Offsets locate(Index row) const { return rows[row]; }
  WICK_INLINE Row fetch_row(Index row, Index c) const { return fetch_row(locate(row), c); }
  WICK_INLINE Row fetch_row(Offsets down, Index c) const {
    const Offsets across = columns[c];
    const Offsets at{down.a + across.a, down.b + across.b};
    return {a.template fetch_at<V>(at.a), b.template fetch_at<V>(at.b), at.a};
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

/// Where nothing is repeated.
template <class T, int V, bool HasB>
struct FlatProductBody : VectorBody {
  static constexpr int in_flight = 4;
  struct Row {
    Packed<T, V> a, b;
  };

  const T* a;
  const T* b;
  T* y;
  float factor;

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    const Index at = row * flat_row + c;
    return {fetch<V>(a + at), HasB ? fetch<V>(b + at) : Packed<T, V>{}};
  }
  WICK_INLINE void operator()(Nothing /*constants*/, const Row& got, Index row, Index c) const {
    Vec<V> result = got.a.unpack();
    const Vec<V> other = got.b.unpack();
    each<V>([&](int i) { result[i] *= HasB ? factor * other[i] : factor; });
    store<V>(y + row * flat_row + c, result);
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

template <class T, int V>
struct GatingGradientBody : SumProductBody<T, V> {
  const T* gates;
  T* dx;

  WICK_INLINE Vec<V> constants(Index c, Index /*first_row*/) const { return load<V>(gates + c); }
  WICK_INLINE void operator()(const Vec<V>& own_gates, const typename ProductTerms<T, V>::Row& got,
                              Index row, Index c, Sums<V>& sums) const {
    SumProductBody<T, V>::operator()({}, got, row, c, sums);
    Vec<V> grad = this->a.template values<V>(got.a);
    each<V>([&](int i) { grad[i] *= this->finish.factor * own_gates[i]; });
    store<V>(dx + got.offset_in_a, grad);
  }
};

template <class Vectors, bool HasB>
Kernel flat_product(float factor, const KernelRequest& request) {
  return Vectors::map(request, in_flat_rows(request.outputs[0]),
                      [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
                        return FlatProductBody<T, V, HasB>{
                            {}, b.in<T>(0), b.in<T>(1), b.out<T>(0), factor};
                      });
}

template <class Vectors>
Kernel make_kernel(const Product& op, const KernelRequest& request) {
  const Types& in = request.inputs;
  const TensorType& y = request.outputs[0];
  if (std::ranges::none_of(in, [&](const auto& each) { return each && each.shape != y.shape; })) {
    return in[1] ? flat_product<Vectors, true>(op.factor, request)
                 : flat_product<Vectors, false>(op.factor, request);
  }
  const Walk rows(op.shape, {true, false, true, true}, in[0].shape, in[1].shape);
  const Walk columns(op.shape, {false, true, false, false}, in[0].shape, in[1].shape);
  return Vectors::map(request, y, [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
    return ProductBody<T, V>{
        {{b, in, 0}, {b, in, 1}, rows, columns}, b.out<T>(0), columns.length(), op.factor};
  });
}

template <class Vectors, class SumOp>
Kernel summing_kernel(const SumOp& op, const KernelRequest& request) {
  const Types& in = request.inputs;
  const auto [n, c, h, w] = op.shape.nchw();
  const Walk summed(in[0].shape, {n == 1, c == 1, h == 1, w == 1}, in[0].shape, in[1].shape);
  const Walk kept(in[0].shape, {n > 1, c > 1, h > 1, w > 1}, in[0].shape, in[1].shape);
  const auto make_body = [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
    const SumProductBody<T, V> body{{{b, in, 0}, {b, in, 1}, summed, kept},
                                    {b.out<T>(0), op.factor}};
    if constexpr (std::is_same_v<SumOp, GatingGradient>) {
      return GatingGradientBody<T, V>{body, b.in<T>(2), b.out<T>(1)};
    } else {
      return body;
    }
  };
  return Vectors::sum(request, {{summed.length(), kept.length()}, in[0].dtype}, make_body, c);
}

}  // namespace wick
