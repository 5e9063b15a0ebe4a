#include "layers/linear/matmul.h"

#include "wick/ops.h"

namespace wick {

std::string MatMul::name() const {
  if (pass == Pass::forward) return "linear";
  return pass == Pass::data_gradient ? "linear_data_gradient" : "linear_weight_gradient";
}

Values MatMul::gradient(const Backward& backward) const {
  if (pass != Pass::forward) return Op::gradient(backward);
  const Value x = backward.inputs[0];
  const Value weight = backward.inputs[1];
  const Value dy = backward.grads[0];
  return {emit(MatMul(Pass::data_gradient, m, k, n, x.shape()), {dy, weight})[0],
          emit(MatMul(Pass::weight_gradient, n, k, m, weight.shape()), {dy, x})[0]};
}

Value linear(Value x, Value weight) {
  const int rank = x.shape().rank();
  require(rank == 2 || rank == 4, "the input of linear", x.type(), "(N,F) or (N,C,H,W)");
  const Index rows = x.shape()[0];
  const Index features = weight.shape().nchw()[0];
  std::vector<Index> sizes = x.shape().sizes();
  sizes[0] = features;
  require_type("the weight of linear", weight.type(), {Shape(sizes), x.dtype()});
  const Index depth = x.shape().elements() / rows;
  return emit(MatMul(MatMul::Pass::forward, rows, features, depth, {rows, features}),
              {x, weight})[0];
}

}  // namespace wick
