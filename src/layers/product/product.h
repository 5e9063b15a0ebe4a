#pragma once

#include "layers/size_limits.h"

namespace wick {

/// The shape that both are repeated to. Throws InputError, naming `op`, if there is none.
Shape broadcast(const std::string& op, const TensorType& a, const TensorType& b);

/// a, b -> a result of `shape`, made of the terms factor * a * b. b is optional.
template <class Self>
struct ProductOp : BuiltinOp<Self> {
  ProductOp(std::string layer, Shape result, float constant)
      : label(std::move(layer)), shape(std::move(result)), factor(constant) {}

  std::string name() const override { return label; }
  Types infer(const Types& inputs) const override {
    const Shape& walked = shape.elements() > inputs[0].shape.elements() ? shape : inputs[0].shape;
    require_divisible("a tensor of " + label, {walked, inputs[0].dtype}, walked.elements(),
                      walked.elements() / walked.nchw()[0]);
    return {{shape, inputs[0].dtype}};
  }

  std::string label;
  Shape shape;
  float factor;
};

/// Each input is repeated along its sizes of 1.
struct Product final : ProductOp<Product> {
  using ProductOp::ProductOp;

  Values gradient(const Backward& backward) const override;
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;
};

/// The terms, in a's shape, are summed along each axis where `shape` has a size of 1. It has a
/// gradient only without b.
struct SumProduct final : ProductOp<SumProduct> {
  using ProductOp::ProductOp;

  Values gradient(const Backward& backward) const override;
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;
};

/// dy, x, gates -> the gradients of the gates and of x, in one pass over dy. x is as large as dy,
/// and the gates, which have `shape`, are smaller.
struct GatingGradient final : ProductOp<GatingGradient> {
  using ProductOp::ProductOp;

  Types infer(const Types& inputs) const override {
    return {ProductOp::infer(inputs)[0], inputs[1]};
  }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;
};

}  // namespace wick
