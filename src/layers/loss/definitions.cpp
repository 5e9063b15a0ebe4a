#include "layers/builtin.h"
#include "layers/log_softmax/log_softmax.h"
#include "layers/loss/loss.h"

namespace wick {
namespace {

using Kind = Option::Kind;

std::vector<Option> with_shared_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {Option{"weight", Kind::numbers, "A weight for each class."}.at_least(0).optional(),
       Option{"ignore_index", Kind::integer, "A label that adds nothing to the loss."}.optional(),
       Option{"reduction", Kind::text, "How the labels' losses become one."}
           .one_of({"mean", "sum"})
           .by_default(std::string("mean"))});
  return own;
}

LossOptions shared_options(Value x, const Options& options) {
  LossOptions result{.reduction =
                         options.text("reduction") == "sum" ? Reduction::sum : Reduction::mean};
  if (options.has("ignore_index")) {
    result.ignore_index = static_cast<int>(options.integer("ignore_index"));
  }
  if (!options.has("weight")) return result;
  const std::vector<double>& weights = options.numbers("weight");
  const Index classes = x.shape().channels();
  if (std::ssize(weights) != classes) {
    throw OptionError("weight", "the loss's \"weight\" has " + std::to_string(weights.size()) +
                                    " numbers, but needs one for each of the " +
                                    std::to_string(classes) + " classes");
  }
  result.weight = x.graph().constant(weights, {{classes}, DType::f32});
  return result;
}

LossDefinition likelihood(std::string type, std::string summary, decltype(&nll) function) {
  const Option smoothing =
      Option{"label_smoothing", Kind::number, "The share of each label spread over all classes."}
          .within(0, 1)
          .by_default(0.0);
  return {{std::move(type), std::move(summary), with_shared_options({smoothing})},
          [function](Value x, Value target, const Options& options) {
            return function(x, target, shared_options(x, options),
                            static_cast<float>(options.number("label_smoothing")));
          }};
}

Loss build_multi_margin(Value x, Value target, const Options& options) {
  return multi_margin(x, target, shared_options(x, options),
                      {static_cast<int>(options.integer("p")), options.number("margin")});
}

/// It pays even where metrics still read the log-probabilities: their backward pass goes.
Values nll_of_logits(const Node& node, const Rewriter& rewriter) {
  const auto* loss = node.as<LossOp>();
  if (loss == nullptr || loss->kind != LossOp::Kind::nll) return {};
  const Node* source = node.inputs[LossOp::x].producer();
  const auto* softmax = source != nullptr ? source->as<LogSoftmax>() : nullptr;
  // After differentiating, the second output is the gradient at the log-probabilities.
  if (softmax == nullptr || softmax->extra != 0 || rewriter.is_read(node.outputs[1])) {
    return {};
  }
  LossOp fused = *loss;
  fused.kind = LossOp::Kind::cross_entropy;
  Values inputs = node.inputs;
  inputs[LossOp::x] = source->inputs[0];
  return emit(fused, inputs);
}

}  // namespace

void register_loss(Registry& registry) {
  registry.losses.add(likelihood("cross_entropy",
                                 "log_softmax and nll in one, as PyTorch's CrossEntropyLoss.",
                                 cross_entropy));
  registry.losses.add(
      likelihood("nll", "Minus the log-probability of the label; follows log_softmax.", nll));
  registry.losses.add(
      {{"multi_margin",
        "A hinge loss between the label's score and every other score.",
        with_shared_options(
            {Option{"p", Kind::integer, "The power of each excess."}.within(1, 2).by_default(1.0),
             Option{"margin", Kind::number, "How far the label's score must lead."}.by_default(
                 1.0)}),
        {"MultiMarginCriterion"}},
       build_multi_margin});
  registry.losses.add(
      {{"mse", "The mean squared error against the one-hot label.", with_shared_options({})},
       [](Value x, Value target, const Options& options) {
         return one_hot_mse(x, target, shared_options(x, options));
       }});
  registry.fusions.emplace_back(nll_of_logits);
}

}  // namespace wick
