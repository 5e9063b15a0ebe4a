#pragma once

#include "layers/channelwise/channelwise.h"

namespace wick {

template <class T, int V, bool Rare>
struct ChainForwardBody : VectorBody {
  static constexpr int in_flight = 4;
  struct Row {
    Packed<T, V> x, before, after;
  };

  ChainInputs<T> in;
  T* y;

  WICK_INLINE Affine<V> constants(Index c) const { return in.template affine<V>(c); }

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    const Index at = row * in.channels + c;
    return {fetch<V>(in.x + at), fetch_optional<V>(in.before, at), fetch_optional<V>(in.after, at)};
  }

  WICK_INLINE void operator()(const Affine<V>& affine, const Row& got, Index row, Index c) const {
    Vec<V> z = preactivation<V>(affine, got.x.unpack(), got.before.unpack());
    in.chain.activation.template apply<V, Rare>(z);
    if (in.after != nullptr) {
      const Vec<V> after = got.after.unpack();
      each<V>([&](int i) { z[i] += after[i]; });
    }
    store<V>(y + row * in.channels + c, z);
  }
};

/// One row of a backward pass.
template <class T, int V, bool Rare>
struct BackwardRow {
  Packed<T, V> x, before, dy;

  WICK_INLINE static BackwardRow at(const ChainInputs<T>& in, const T* grad, Index offset) {
    return {fetch_optional<V>(in.x, offset), fetch_optional<V>(in.before, offset),
            fetch<V>(grad + offset)};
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
  const T* dy;
  T* preactivation_grad;
  StoreParameterGradients finish;

  WICK_INLINE Affine<V> constants(Index c, Index /*first_row*/) const {
    return in.template affine<V>(c);
  }

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    return Row::at(in, dy, row * in.channels + c);
  }

  WICK_INLINE void operator()(const Affine<V>& affine, const Row& got, Index row, Index c,
                              Sums<V>& sums) const {
    const Vec<V> x = got.x.unpack();
    const Vec<V> grad = got.preactivation_grad(in.chain, affine);
    each<V>([&](int i) {
      sums.first[i] += grad[i] * (x[i] - affine.mean[i]);
      sums.second[i] += grad[i];
    });
    if (preactivation_grad != nullptr) store<V>(preactivation_grad + row * in.channels + c, grad);
  }

  WICK_INLINE static Totals widen(Totals sums, Index /*rows*/, Index /*first_row*/, Index /*c*/) {
    return sums;
  }
};

template <class T, int V, bool Rare>
struct ChainGradientBody : VectorBody {
  static constexpr int in_flight = 3;
  using Row = BackwardRow<T, V, Rare>;

  ChainGradientInputs<T> in;
  T* dx;

  WICK_INLINE AffineGradient<V> constants(Index c) const {
    return in.template affine_gradient<V>(c);
  }

  WICK_INLINE Row fetch_row(Index row, Index c) const {
    return Row::at(in, in.dy, row * in.channels + c);
  }

  WICK_INLINE void operator()(const AffineGradient<V>& backward, const Row& got, Index row,
                              Index c) const {
    const Vec<V> grad = got.preactivation_grad(in.chain, backward.affine);
    store<V>(dx + row * in.channels + c, backward(in.chain, grad, got.x.unpack()));
  }
};

/// Without per-channel stages any row length will do, so odd channel counts get wide accesses too.
inline TensorType chain_extent(const Types& inputs, const TensorType& output) {
  constexpr Index row = 64;
  const bool has_affine = inputs[slot::variance] || inputs[slot::weight] || inputs[slot::bias];
  const Index elements = output.shape.elements();
  return has_affine || elements % row != 0 ? output
                                           : TensorType{{elements / row, row}, output.dtype};
}

template <class Vectors, bool Rare>
Kernel chain_kernel(const Channelwise& op, const KernelRequest& request) {
  const TensorType extent = chain_extent(request.inputs, request.outputs[0]);
  return Vectors::map(
      request, extent, [chain = op.chain, extent]<class T, int V>(Lanes<T, V>, const Buffers& b) {
        return ChainForwardBody<T, V, Rare>{{}, {chain, b, extent.shape.channels()}, b.out<T>(0)};
      });
}

template <class Vectors, bool Rare>
Kernel chain_kernel(const ChainSums& op, const KernelRequest& request) {
  const TensorType extent = request.inputs[gradient_slot::dy];
  return Vectors::sum(
      request, extent, [chain = op.chain, extent]<class T, int V>(Lanes<T, V>, const Buffers& b) {
        return ChainSumsBody<T, V, Rare>{
            {chain, b, extent.shape.channels()},
            b.in<T>(gradient_slot::dy),
            b.out<T>(2),
            {b.in<float>(slot::variance), chain.eps, b.out<float>(0), b.out<float>(1)}};
      });
}

template <class Vectors, bool Rare>
Kernel chain_kernel(const ChainGradient& op, const KernelRequest& request) {
  const TensorType extent = chain_extent(request.inputs, request.outputs[0]);
  return Vectors::map(
      request, extent, [chain = op.chain, extent]<class T, int V>(Lanes<T, V>, const Buffers& b) {
        return ChainGradientBody<T, V, Rare>{{}, {chain, b, extent.shape}, b.out<T>(0)};
      });
}

template <class Vectors, class ChainOp>
Kernel make_kernel(const ChainOp& op, const KernelRequest& request) {
  return op.chain.activation.is_rare() ? chain_kernel<Vectors, true>(op, request)
                                       : chain_kernel<Vectors, false>(op, request);
}

}  // namespace wick
