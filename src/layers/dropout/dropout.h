#pragma once

#include "backend/builtin_op.h"
#include "backend/draws.h"

namespace wick {

/// x, clock -> y. The gradient is the same op on dy: it repeats the draws, so no mask is stored.
struct Dropout final : BuiltinOp<Dropout> {
  Dropout(float probability, std::uint32_t random_stream, Index first)
      : p(probability), stream(random_stream), first_element(first) {}

  std::string name() const override { return "dropout"; }
  Types infer(const Types& inputs) const override { return {inputs[0]}; }
  Values gradient(const Backward& backward) const override {
    return emit(*this, {backward.grads[0], backward.inputs[1]});
  }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  float p;
  std::uint32_t stream;
  /// The number of x's first element in the stream.
  Index first_element;
};

template <class T, int V>
struct DropoutBody : VectorBody {
  static constexpr int in_flight = 2;

  const T* x;
  const Clock* clock;
  T* y;
  float p;
  float gain;
  std::uint32_t stream;
  Index first_element;

  WICK_INLINE Clock constants(Index /*c*/) const { return *clock; }

  WICK_INLINE Packed<T, V> fetch_row(Index row, Index c) const {
    return fetch<V>(x + row * flat_row + c);
  }

  WICK_INLINE void operator()(Clock now, const Packed<T, V>& got, Index row, Index c) const {
    const Index at = row * flat_row + c;
    const Vec<V> draws = draws_from<V>(now, stream, first_element + at);
    Vec<V> values = got.unpack();
    each<V>([&](int i) { values[i] *= draws[i] > p ? gain : 0; });
    store<V>(y + at, values);
  }
};

template <class Vectors>
Kernel make_kernel(const Dropout& op, const KernelRequest& request) {
  return Vectors::map(
      request, in_flat_rows(request.inputs[0]),
      [op]<class T, int V>(Lanes<T, V>, const Buffers& b) {
        return DropoutBody<T, V>{{},   b.in<T>(0),     b.in<Clock>(1), b.out<T>(0),
                                 op.p, 1 / (1 - op.p), op.stream,      op.first_element};
      },
      op.first_element);
}

}  // namespace wick
