#pragma once

#include "layers/arithmetic/ops.h"
#include "layers/product/kernels.h"

namespace wick {

template <class From, class To, int V>
struct ElementwiseBody : VectorBody {
  static constexpr int in_flight = 4;

  UnaryFunction function;
  const From* x;
  To* y;

  WICK_INLINE Packed<From, V> fetch_row(Index row, Index c) const {
    return fetch<V>(x + row * flat_row + c);
  }
  WICK_INLINE void operator()(Nothing /*constants*/, const Packed<From, V>& got, Index row,
                              Index c) const {
    Vec<V> values = got.unpack();
    function.apply<V>(values);
    store<V>(y + row * flat_row + c, values);
  }
};

template <class T, int V>
struct PairwiseBody : ProductTerms<T, V> {
  BinaryFunction function;
  T* y;
  Index channels;

  WICK_INLINE static Nothing constants(Index /*c*/) { return {}; }
  WICK_INLINE void operator()(Nothing /*constants*/, const typename ProductTerms<T, V>::Row& got,
                              Index row, Index c) const {
    Vec<V> values = this->a.template values<V>(got.a);
    function.apply<V>(values, this->b.template values<V>(got.b));
    store<V>(y + row * channels + c, values);
  }
};

template <int V>
struct OneHotBody : VectorBody {
  const std::int32_t* classes;
  float* y;
  Index channels;

  WICK_INLINE void operator()(Nothing /*constants*/, Nothing /*fetched*/, Index row,
                              Index c) const {
    Vec<V> values;
    each<V>([&, own = classes[row] - c](int i) { values[i] = i == own ? 1 : 0; });
    store<V>(y + row * channels + c, values);
  }
};

template <class Vectors, class From, class To>
Kernel elementwise_kernel(const UnaryFunction& function, const KernelRequest& request) {
  constexpr int width = 8;
  const Index rows = in_flat_rows(request.inputs[0]).shape.rows();
  return Vectors::template map_as<To, width>(
      request, rows, flat_row, [function](auto, const Buffers& b) {
        return ElementwiseBody<From, To, width>{{}, function, b.in<From>(0), b.out<To>(0)};
      });
}

template <class Vectors>
Kernel make_kernel(const Elementwise& op, const KernelRequest& request) {
  const bool gives_floats = op.dtype == DType::f32;
  if (request.inputs[0].dtype == DType::f32) {
    return gives_floats ? elementwise_kernel<Vectors, float, float>(op.function, request)
                        : elementwise_kernel<Vectors, float, BFloat16>(op.function, request);
  }
  return gives_floats ? elementwise_kernel<Vectors, BFloat16, float>(op.function, request)
                      : elementwise_kernel<Vectors, BFloat16, BFloat16>(op.function, request);
}

template <class Vectors>
Kernel make_kernel(const Pairwise& op, const KernelRequest& request) {
  const Types& in = request.inputs;
  const Shape& shape = request.outputs[0].shape;
  const Walk pixels(shape, {true, false, true, true}, in[0].shape, in[1].shape);
  const Walk channels(shape, {false, true, false, false}, in[0].shape, in[1].shape);
  const auto make_body = [=, function = op.function]<class T, int V>(Lanes<T, V>,
                                                                     const Buffers& b) {
    return PairwiseBody<T, V>{
        {{b, in, 0}, {b, in, 1}, pixels, channels}, function, b.out<T>(0), channels.length()};
  };
  return Vectors::map(request, request.outputs[0], make_body);
}

template <class Vectors>
Kernel make_kernel(const OneHot& op, const KernelRequest& request) {
  return Vectors::map(request, request.outputs[0],
                      [classes = op.classes]<class T, int V>(Lanes<T, V>, const Buffers& b) {
                        return OneHotBody<V>{{}, b.in<std::int32_t>(0), b.out<float>(0), classes};
                      });
}

}  // namespace wick
