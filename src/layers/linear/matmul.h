#pragma once

#include "backend/builtin_op.h"
#include "layers/channelwise/chain.h"
#include "wick/fusion.h"

namespace wick {

/// a, b, bias -> c[m][n] = sum over k of a[m][k] * b[k][n]. All three are row-major as they lie in
/// memory, whatever their shapes; a transposed operand is stored as [k][m] or [n][k].
/// Only GPU kernels are ever given a bias or asked to rectify.
struct MatMul final : BuiltinOp<MatMul> {
  enum class Pass : std::uint8_t { forward, data_gradient, weight_gradient };

  MatMul(Pass which, Index rows, Index columns, Index depth, Shape result)
      : pass(which), m(rows), n(columns), k(depth), shape(std::move(result)) {}

  bool a_transposed() const { return pass == Pass::weight_gradient; }
  bool b_transposed() const { return pass == Pass::forward; }
  Chain epilogue() const {
    return {{rectifies ? Activation::Kind::relu : Activation::Kind::identity}};
  }

  std::string name() const override;
  Types infer(const Types& inputs) const override { return {{shape, inputs[0].dtype}}; }
  Values gradient(const Backward& backward) const override;
  bool is_side_branch(const Types& /*inputs*/) const override {
    return pass == Pass::weight_gradient;
  }
  double flops(const Types& /*inputs*/) const override {
    return 2 * static_cast<double>(m * n) * static_cast<double>(k);
  }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Pass pass;
  Index m;
  Index n;
  Index k;
  Shape shape;
  bool rectifies = false;
};

/// On a GPU, folds a bias and a relu into the product before them.
Values product_epilogue(const Node& node, const Rewriter& rewriter);

}  // namespace wick
