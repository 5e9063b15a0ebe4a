#pragma once

#include "backend/builtin_op.h"

namespace wick {

/// a, b -> factor * a * b, where b is optional. Each is repeated along its sizes of 1 to `shape`.
struct Product final : BuiltinOp<Product> {
  Product(std::string layer, Shape result, float constant)
      : label(std::move(layer)), shape(std::move(result)), factor(constant) {}

  std::string name() const override { return label; }
  Types infer(const Types& inputs) const override { return {{shape, inputs[0].dtype}}; }
  Values gradient(const Backward& backward) const override;
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  std::string label;
  Shape shape;
  float factor;
};

/// a, b -> factor * a * b in a's shape, summed along each axis where `shape` has a size of 1. b is
/// optional, and must be left out for a gradient.
struct SumProduct final : BuiltinOp<SumProduct> {
  SumProduct(std::string layer, Shape result, float constant)
      : label(std::move(layer)), shape(std::move(result)), factor(constant) {}

  std::string name() const override { return label; }
  Types infer(const Types& inputs) const override { return {{shape, inputs[0].dtype}}; }
  Values gradient(const Backward& backward) const override;
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  std::string label;
  Shape shape;
  float factor;
};

}  // namespace wick
