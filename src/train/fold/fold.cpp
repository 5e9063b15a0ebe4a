#include "train/fold/fold.h"

#include "layers/channelwise/channelwise.h"
#include "layers/conv/conv.h"
#include "layers/linear/matmul.h"
#include "train/fold/fold_norm.h"
#include "train/network.h"

namespace wick {
namespace {

/// Whether the node's input 1 is a weight that leads to each output channel by itself.
bool is_weighted(const Node& node) {
  if (const auto* conv = node.as<Conv>()) return conv->pass != Conv::Pass::weight_gradient;
  return node.as<MatMul>() != nullptr && node.as<MatMul>()->pass == MatMul::Pass::forward;
}

bool is_only_affine(const Node& node) {
  const auto* op = node.as<Channelwise>();
  return op != nullptr && !op->chain.activation && !op->chain.batch_moments &&
         !node.inputs[slot::before] && !node.inputs[slot::after];
}

Values finish_in_conv(const Node& node, const Rewriter& rewriter) {
  const auto* next = node.as<Channelwise>();
  if (next == nullptr || next->chain.activation.is_rare()) return {};
  const ChainValues in = ChainValues::of(node.inputs);
  if (in.is_scaled() || in.after) return {};
  for (const auto& [own, other] : {std::pair(in.x, in.before), std::pair(in.before, in.x)}) {
    const Node* source = rewriter.absorbable<Conv>(own);
    if (source == nullptr || source->inputs.size() > Conv::addend) continue;
    Conv conv = *source->as<Conv>();
    if (conv.pass != Conv::Pass::forward) continue;
    conv.rectifies = static_cast<bool>(next->chain.activation);
    return {emit(conv, {source->inputs[0], source->inputs[1], other, in.bias})[0]};
  }
  return {};
}

}  // namespace

Folding::Folding(const Parameters& parameters, Weights weights) : weights_(weights) {
  for (const Parameter& parameter : parameters.all()) {
    masters_[parameter.master.data()] = parameter.master;
    if (parameter.rounded) masters_[parameter.rounded.data()] = parameter.master;
  }
}

const Tensor* Folding::master_of(Value value) const {
  const auto found = masters_.find(value.tensor().data());
  return found == masters_.end() ? nullptr : &found->second;
}

Values Folding::fold_batch_norm(const Node& node, const Rewriter& rewriter) {
  if (!is_only_affine(node) || !node.inputs[slot::variance]) return {};
  const ChainValues norm = ChainValues::of(node.inputs);
  Value product = norm.x;
  Value bias;
  if (const Node* shift = rewriter.absorbable<Channelwise>(product);
      shift != nullptr && is_only_affine(*shift) && !ChainValues::of(shift->inputs).is_scaled()) {
    product = shift->inputs[slot::x];
    bias = shift->inputs[slot::bias];
  }
  const Node* source = rewriter.absorbable<Op>(product);
  if (source == nullptr || !is_weighted(*source)) return {};
  std::vector<const void*> key;
  for (const Value part :
       {source->inputs[1], bias, norm.mean, norm.variance, norm.weight, norm.bias}) {
    if (part && master_of(part) == nullptr) return {};
    key.push_back(part ? part.tensor().data() : nullptr);
  }

  Graph& graph = product.graph();
  if (!folded_.contains(key)) folded_.emplace(key, fold(*source, bias, node));
  const Folded& folded = folded_.at(key);
  Values inputs = source->inputs;
  inputs[1] = graph.bind(folded.weight);
  return {add_bias(graph.apply(source->op, inputs)[0], graph.bind(folded.bias))};
}

Folding::Folded Folding::fold(const Node& layer, Value own_bias, const Node& norm) const {
  const Tensor& master = *master_of(layer.inputs[1]);
  Graph graph(master.device());
  const Tensor weight(layer.inputs[1].type(), graph.device());
  const Tensor bias(norm.inputs[slot::mean].type(), graph.device());
  Values inputs = norm.inputs;
  inputs[slot::x] = own_bias;
  for (Value& input : inputs) {
    if (input) input = graph.bind(input.tensor());
  }
  inputs.insert(inputs.end(), {graph.bind(master), graph.bind(weight), graph.bind(bias)});
  const Conv* conv = layer.as<Conv>();
  const bool is_transposed = conv != nullptr && conv->pass == Conv::Pass::data_gradient;
  emit(FoldNorm(norm.as<Channelwise>()->chain, is_transposed ? conv->geometry.options.groups : 0),
       inputs);
  Executable fill(graph, {}, {.capture = false});
  fill.run();
  return {weight, bias, std::move(fill)};
}

Values Folding::fix_weight(const Node& node, const Rewriter& /*rewriter*/) const {
  if (weights_ != Weights::fixed || node.as<Conv>() == nullptr || !is_weighted(node)) return {};
  const Value weight = node.inputs[1];
  const auto is_it = [&](const auto& entry) {
    return entry.second.weight.data() == weight.tensor().data();
  };
  if (master_of(weight) == nullptr && std::ranges::none_of(folded_, is_it)) return {};
  Conv conv = *node.as<Conv>();
  conv.fixed_weight = true;
  return {emit(conv, node.inputs)[0]};
}

void Folding::apply(const Config& config, const Values& keep) {
  if (!config.train.fuse) return;
  Graph& graph = keep[0].graph();
  fuse(graph, {std::bind_front(&Folding::fold_batch_norm, this)}, keep);
  fuse_if_enabled(config, graph, keep);
  fuse(graph, {std::bind_front(&Folding::fix_weight, this), finish_in_conv}, keep);
  // The graph may run in a stream that is not wick's.
  synchronize(graph.device());
}

void Folding::refresh() {
  for (auto& [sources, folded] : folded_) folded.fill.run();
}

}  // namespace wick
