#pragma once

#include "layers/pool/backward.h"
#include "layers/pool/pool.h"

namespace wick {

/// Calls `make` with the K of cells.h, as a type.
template <class Make>
Kernel with_unrolled_window(const Window& window, Make make) {
  const bool regular =
      window.y.kernel == window.x.kernel && window.y.stride == 2 && window.x.stride == 2;
  if (regular && window.y.kernel == 2) return make(std::integral_constant<int, 2>{});
  if (regular && window.y.kernel == 3) return make(std::integral_constant<int, 3>{});
  return make(std::integral_constant<int, 0>{});
}

/// Scalar bodies are rare, so they share the general loop and save the build some time.
template <int V, int K>
constexpr int unrolled_for = V > 1 ? K : 0;

template <class Vectors, template <class, int, int> class Body, int K>
Kernel pool_kernel(const Pool& op, const KernelRequest& request) {
  const Index channels = request.outputs[0].shape.channels();
  const DType noise = request.inputs[slot::count].dtype;
  return Vectors::map(request, request.outputs[0],
                      [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
                        return Body<T, V, unrolled_for<V, K>>{
                            {{},
                             {op.chain, b, channels},
                             op.window,
                             {op.window.y.output, op.window.x.output},
                             {noise == DType::f32 ? b.in<float>(slot::count) : nullptr,
                              b.in<Clock>(slot::count), op.stream, op.first_element},
                             b.out<T>(0),
                             {b.outputs[1], choice_dtype(op.window) == DType::i32},
                             b.out<T>(2)}};
                      });
}

template <class Vectors>
Kernel make_kernel(const Pool& op, const KernelRequest& request) {
  return with_unrolled_window(op.window, [&]<int K>(std::integral_constant<int, K>) {
    if (op.pooling == Pooling::weighted_mean)
      return pool_kernel<Vectors, WeightedMeanBody, K>(op, request);
    if (op.pooling == Pooling::stochastic)
      return pool_kernel<Vectors, StochasticPoolBody, K>(op, request);
    if (request.inputs[slot::after])
      return pool_kernel<Vectors, ResidualMaxPoolBody, (K == 2 ? 2 : 0)>(op, request);
    return pool_kernel<Vectors, MaxPoolBody, K>(op, request);
  });
}

template <class Vectors, int K>
Kernel pool_gradient_kernel(const PoolGradient& op, const KernelRequest& request) {
  const auto visited = [](const WindowAxis& axis) {
    return K > 0 ? ceil_div(axis.input + axis.padding, 2) : axis.input;
  };
  const Shape& shape = op.input.shape;
  const PixelGrid grid(visited(op.window.y), visited(op.window.x));
  const TensorType extent{
      shape.with_image(shape.channels(), visited(op.window.y), visited(op.window.x)),
      op.input.dtype};
  const Index x_pitch = op.adds_x ? request.inputs[slot::x].shape.channels() : shape.channels();
  return Vectors::map(request, extent, [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
    const PoolGradientBody<T, V> body{
        {},
        {op.chain, b, op.input.shape},
        {b.in<T>(slot::x) + op.x_channel, x_pitch},
        op.window,
        grid,
        {b.inputs[gradient_slot::count], choice_dtype(op.window) == DType::i32},
        b.out<T>(0),
        b.out<T>(1),
        op.adds_x};
    if constexpr (K > 0) {
      return SquareGradientBody<T, V, K>{body};
    } else {
      return body;
    }
  });
}

template <class Vectors>
Kernel make_kernel(const PoolGradient& op, const KernelRequest& request) {
  if (op.chain_follows) {
    const TensorType& pooled = request.inputs[gradient_slot::dy];
    return Vectors::map(request, pooled,
                        [op, shape = pooled.shape]<class T, int V>(Lanes<T, V>, const Buffers& b) {
                          return ChainUnpoolBody<T, V>{{},
                                                       {op.chain, b, shape},
                                                       Divisor(op.window.x.output),
                                                       b.in<std::uint8_t>(gradient_slot::count),
                                                       b.out<T>(0)};
                        });
  }
  return with_unrolled_window(op.window, [&]<int K>(std::integral_constant<int, K>) {
    return pool_gradient_kernel<Vectors, K>(op, request);
  });
}

template <class Vectors>
Kernel make_kernel(const PoolMeanGradient& op, const KernelRequest& request) {
  const TensorType& x = request.inputs[0];
  return Vectors::map(request, x,
                      [window = op.window, channels = x.shape.channels()]<class T, int V>(
                          Lanes<T, V>, const Buffers& b) {
                        return WeightedMeanGradientBody<T, V>{
                            {},         window,     {window.y.input, window.x.input},
                            channels,   b.in<T>(0), b.in<T>(1),
                            b.out<T>(0)};
                      });
}

}  // namespace wick
