#pragma once

#include "backend/builtin_op.h"
#include "backend/vector.h"

namespace wick {

/// Channels-last images -> rows of features ordered C,H,W; or the way back.
struct Flatten final : BuiltinOp<Flatten> {
  Flatten(Shape image_shape, bool to_images) : images(std::move(image_shape)), inverse(to_images) {}

  std::string name() const override { return inverse ? "unflatten" : "flatten"; }
  Types infer(const Types& inputs) const override {
    return {{inverse ? images : Shape{images[0], images.elements() / images[0]}, inputs[0].dtype}};
  }
  Values gradient(const Backward& backward) const override {
    return emit(Flatten(images, !inverse), backward.grads);
  }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Shape images;
  bool inverse;
};

template <class T, int V>
struct FlattenBody : VectorBody {
  const T* source;
  T* target;
  Divisor pixels;
  Index channels;
  bool inverse;

  WICK_INLINE void operator()(Nothing /*constants*/, Nothing /*fetched*/, Index row,
                              Index c) const {
    const Divisor::Result place = pixels.divide(row);
    for (Index channel = c; channel < c + V; ++channel) {
      const Index image = row * channels + channel;
      const Index flat = (place.quotient * channels + channel) * pixels.value() + place.remainder;
      target[inverse ? image : flat] = source[inverse ? flat : image];
    }
  }
};

template <class Vectors>
Kernel make_kernel(const Flatten& op, const KernelRequest& request) {
  return Vectors::map(request, {op.images, request.inputs[0].dtype},
                      [op]<class T, int V>(Lanes<T, V>, const Buffers& b) {
                        const Divisor pixels(op.images[2] * op.images[3]);
                        return FlattenBody<T, V>{{},     b.in<T>(0),   b.out<T>(0),
                                                 pixels, op.images[1], op.inverse};
                      });
}

}  // namespace wick
