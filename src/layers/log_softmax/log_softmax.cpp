#include "layers/log_softmax/log_softmax.h"

#include "layers/builtin.h"
#include "wick/ops.h"

namespace wick {
namespace {

/// Its exponential, and the inverse of that, must be normal floats.
constexpr int largest_constant = 80;

Value build_log_softmax(const LayerContext& layer) {
  if (!layer.options.has("constant")) return log_softmax(layer.input());
  return log_softmax(layer.input(), static_cast<float>(layer.options.number("constant")));
}

}  // namespace

Values LogSoftmax::gradient(const Backward& backward) const {
  const bool reads_y = extra == 0 && !backward.inputs[0].graph().device().is_cuda();
  return emit(LogSoftmaxGradient(extra, reads_y),
              {reads_y ? backward.outputs[0] : backward.inputs[0], backward.grads[0]});
}

Value log_softmax(Value x, std::optional<float> constant) {
  if (constant && (*constant > largest_constant || std::isnan(*constant))) {
    throw InputError("the constant of log_softmax is " + to_string(double{*constant}) +
                     ", but must be at most " + std::to_string(largest_constant));
  }
  return emit(LogSoftmax(constant ? std::exp(*constant) : 0), {x})[0];
}

void register_log_softmax(Registry& registry) {
  registry.layers.add({{"log_softmax",
                        "The logarithm of the softmax over channels, at each position.",
                        {Option{"constant", Option::Kind::number,
                                "Its exponential is added to the sum of exp(x - max)."}
                             .within(-largest_constant, largest_constant)
                             .optional()},
                        {"SpatialLogSoftMax"}},
                       build_log_softmax});
}

}  // namespace wick
