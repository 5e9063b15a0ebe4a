#pragma once

#include "backend/builtin_op.h"
#include "backend/vector.h"
#include "layers/pool/window.h"

namespace wick {

/// Moves row y of each image right by `start + slope * y`, into an image `width` wide. What moves
/// out is dropped and the rest is zero, so the gradient is the opposite move.
struct Shear final : BuiltinOp<Shear> {
  Shear(Index first_shift, int shift_per_row, Index new_width, bool of_weight = false)
      : start(first_shift), slope(shift_per_row), width(new_width), side_branch(of_weight) {}

  bool is_skew() const { return start == 0 && slope > 0; }
  bool is_unskew() const { return start == 0 && slope < 0; }

  std::string name() const override {
    return is_skew() ? "skew" : (is_unskew() ? "unskew" : "skew_filter");
  }
  Types infer(const Types& inputs) const override {
    const auto [images, channels, height, old_width] = inputs[0].shape.nchw();
    return {{inputs[0].shape.with_image(channels, height, width), inputs[0].dtype}};
  }
  Values gradient(const Backward& backward) const override {
    return emit(Shear(-start, -slope, backward.inputs[0].shape().nchw()[3]), backward.grads);
  }
  bool is_side_branch(const Types& /*inputs*/) const override { return side_branch; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Index start;
  int slope;
  Index width;
  bool side_branch;
};

/// Each output is written once, zeros included, so there is no separate fill.
template <class T, int V>
struct ShearBody : VectorBody {
  static constexpr int in_flight = 8;

  const T* x;
  T* y;
  PixelGrid outputs;
  Index height;
  Index input_width;
  Index channels;
  Index start;
  int slope;

  WICK_INLINE Packed<T, V> fetch_row(Index row, Index c) const {
    const Pixel at = outputs[row];
    const Index from = at.x - start - slope * at.y;
    if (from < 0 || from >= input_width) return {};
    return fetch<V>(x + ((at.image * height + at.y) * input_width + from) * channels + c);
  }

  WICK_INLINE void operator()(Nothing /*constants*/, const Packed<T, V>& got, Index row,
                              Index c) const {
    *reinterpret_cast<Packed<T, V>*>(y + row * channels + c) = got;
  }
};

template <class Vectors>
Kernel make_kernel(const Shear& op, const KernelRequest& request) {
  return Vectors::map(
      request, request.outputs[0],
      [op, sizes = request.inputs[0].shape.nchw()]<class T, int V>(Lanes<T, V>, const Buffers& b) {
        const auto [images, channels, height, width] = sizes;
        return ShearBody<T, V>{{},       b.in<T>(0), b.out<T>(0), {height, op.width}, height, width,
                               channels, op.start,   op.slope};
      });
}

}  // namespace wick
