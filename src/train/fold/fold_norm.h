#pragma once

#include "backend/builtin_op.h"
#include "backend/items.h"
#include "layers/channelwise/chain.h"

namespace wick {

/// Writes the weight and the bias that do the work of a layer and the batch norm after it. The
/// chain's slots hold the batch norm, with the layer's own bias, if it has one, as x.
struct FoldNorm final : BuiltinOp<FoldNorm> {
  enum Input : std::uint8_t { master = slot::count, weight, bias };

  FoldNorm(const Chain& settings, Index groups) : chain(settings), transposed_groups(groups) {}

  std::string name() const override { return "fold_batch_norm"; }
  Types infer(const Types& /*inputs*/) const override { return {}; }
  bool writes(std::size_t input) const override { return input >= weight; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Chain chain;
  /// 0 unless the weight is a transposed convolution's, (C,O/groups,KH,KW).
  Index transposed_groups;
};

template <class T, int V>
struct FoldWeightBody : VectorBody {
  ChainInputs<float> norm;
  const float* master;
  T* weight;
  /// The rows that lead to the same outputs: one filter's, or if transposed one group's.
  Divisor rows_alike;
  bool is_transposed;

  WICK_INLINE void operator()(Nothing /*constants*/, Nothing /*fetched*/, Index row,
                              Index c) const {
    const Index part = rows_alike.divide(row).quotient;
    const Vec<V> scales = is_transposed ? norm.affine<V>(part * norm.channels + c).scale
                                        : splat<V>(norm.affine<1>(part).scale[0]);
    Vec<V> values = load<V>(master + row * norm.channels + c);
    each<V>([&](int i) { values[i] *= scales[i]; });
    store<V>(weight + row * norm.channels + c, values);
  }
};

struct FoldBiasItem {
  ChainInputs<float> norm;
  float* bias;

  WICK_INLINE void operator()(Index c) const {
    bias[c] = norm.affine<1>(c)(load_or<1>(norm.x, c, 0)[0], 0);
  }
};

template <class Vectors>
Kernel make_kernel(const FoldNorm& op, const KernelRequest& request) {
  const TensorType& type = request.inputs[FoldNorm::weight];
  const Index channels = type.shape.channels();
  const bool is_transposed = op.transposed_groups > 0;
  const Divisor rows_alike(type.shape.rows() /
                           (is_transposed ? op.transposed_groups : type.shape[0]));
  const Kernel weight =
      Vectors::map(request, type, [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
        return FoldWeightBody<T, V>{{},
                                    {op.chain, b, channels},
                                    b.in<float>(FoldNorm::master),
                                    b.in<T>(FoldNorm::weight),
                                    rows_alike,
                                    is_transposed};
      });
  const Index outputs = request.inputs[FoldNorm::bias].shape.elements();
  const Kernel bias = for_each_item<Vectors>(request, outputs, [=](const Buffers& b) {
    return FoldBiasItem{{op.chain, b, outputs}, b.in<float>(FoldNorm::bias)};
  });
  return {[weight, bias](const Buffers& buffers) {
    weight.run(buffers);
    bias.run(buffers);
  }};
}

}  // namespace wick
