#include "layers/loss/loss.h"

namespace wick {
namespace {

Shape one_for_each_row(const Shape& x) {
  const auto [images, channels, height, width] = x.nchw();
  if (x.rank() >= 3) return x.with_image(1, height, width);
  return x.rank() == 2 ? Shape{images} : Shape{};
}

Loss against_classes(LossOp op, Value x, Value target, const LossOptions& options) {
  op.reduction = options.reduction;
  op.ignore_index = options.ignore_index;
  const TensorType classes{one_for_each_row(x.shape()), DType::i32};
  const bool is_lone_class = x.shape().rank() == 1 && target.type() == TensorType{{1}, DType::i32};
  if (!is_lone_class) require_type("the target of " + op.name(), target.type(), classes);
  if (options.weight) {
    require(options.weight.type() == TensorType{{x.shape().channels()}, DType::f32},
            "the weight of " + op.name(), options.weight.type(),
            std::to_string(x.shape().channels()) + " fp32, one for each class");
  }
  // As in PyTorch, the margin loss divides by the number of samples whatever their weights.
  const Value counted = op.kind == LossOp::Kind::multi_margin ? Value{} : options.weight;
  Value divisor;
  if (op.reduction == Reduction::mean && (counted || op.ignore_index)) {
    divisor = emit(LabelWeight(op.ignore_index), {target, counted})[0];
  }
  return {emit(op, {x, target, options.weight, divisor, {}})[0], divisor};
}

LossOp smoothed(LossOp::Kind kind, float label_smoothing) {
  LossOp op(kind);
  op.label_smoothing = label_smoothing;
  if (label_smoothing >= 0 && label_smoothing <= 1) return op;
  throw InputError("the label smoothing of " + op.name() + " is " +
                   to_string(double{label_smoothing}) + ", but must be from 0 to 1");
}

}  // namespace

std::string LossOp::name() const {
  switch (kind) {
    case Kind::nll: return "nll";
    case Kind::cross_entropy: return "cross_entropy";
    case Kind::multi_margin: return "multi_margin";
    default: return "mse";
  }
}

Types LossOp::infer(const Types& inputs) const {
  const TensorType& input = inputs[x];
  return {{reduction == Reduction::none ? one_for_each_row(input.shape) : Shape{},
           input.dtype == DType::f64 ? DType::f64 : DType::f32},
          input};
}

Values LossOp::gradient(const Backward& backward) const {
  if (backward.grads[1] || backward.needs[weight]) {
    throw InputError(name() + " has no second derivative, and none for its class weights");
  }
  // Another pass over x costs what scaling the saved gradient would, and rounds only once.
  Values inputs = backward.inputs;
  inputs[seed] = backward.grads[0];
  const Value dx = backward.grad_is_one ? backward.outputs[1] : emit(*this, inputs)[1];
  if (kind != Kind::mse_of_values) return {dx};
  std::swap(inputs[x], inputs[target]);
  return {dx, emit(*this, inputs)[1]};
}

Loss nll(Value x, Value target, const LossOptions& options, float label_smoothing) {
  return against_classes(smoothed(LossOp::Kind::nll, label_smoothing), x, target, options);
}

Loss cross_entropy(Value x, Value target, const LossOptions& options, float label_smoothing) {
  return against_classes(smoothed(LossOp::Kind::cross_entropy, label_smoothing), x, target,
                         options);
}

Loss multi_margin(Value x, Value target, const LossOptions& options, Margin margin) {
  if (margin.p != 1 && margin.p != 2) {
    throw InputError("p of multi_margin is " + std::to_string(margin.p) + ", but must be 1 or 2");
  }
  LossOp op(LossOp::Kind::multi_margin);
  op.margin = margin;
  return against_classes(op, x, target, options);
}

Loss one_hot_mse(Value x, Value target, const LossOptions& options) {
  return against_classes(LossOp(LossOp::Kind::mse), x, target, options);
}

Value mse(Value x, Value target) {
  require_type("the target of mse", target.type(), x.type());
  return emit(LossOp(LossOp::Kind::mse_of_values), {x, target, {}, {}, {}})[0];
}

}  // namespace wick
