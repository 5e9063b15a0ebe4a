#include "wick/autograd.h"

#include <algorithm>

#include "wick/error.h"
#include "wick/op.h"
#include "wick/ops.h"

namespace wick {
namespace {

/// Marks, by id, the values that depend on any of `inputs`.
std::vector<bool> dependents_of(const Graph& graph, const Values& inputs) {
  std::vector<bool> depends(graph.value_count());
  for (const Value& input : inputs) depends[input.id()] = true;
  for (const Node* node : graph.nodes()) {
    if (std::ranges::any_of(node->inputs, [&](Value in) { return in && depends[in.id()]; })) {
      for (const Value& output : node->outputs) depends[output.id()] = true;
    }
  }
  return depends;
}

Value unit_seed(Value output) {
  if (output.shape().elements() != 1) {
    throw InputError("the gradient of a value of shape " + output.shape().str() + " needs a seed");
  }
  return output.graph().constant(std::vector{1.0F}, output.type());
}

}  // namespace

Values gradients(Value output, const Values& inputs, Value seed) {
  Graph& graph = output.graph();
  const Value one = seed ? Value{} : unit_seed(output);
  if (seed && seed.type() != output.type()) {
    throw InputError("the seed is " + seed.type().str() + ", but must be " + output.type().str());
  }
  const std::vector<bool> depends = dependents_of(graph, inputs);
  Values grads(graph.value_count());
  grads[output.id()] = seed ? seed : one;

  const std::vector<const Node*> forward = graph.nodes();
  for (std::size_t position = forward.size(); position-- > 0;) {
    const Node& node = *forward[position];
    Backward backward{.inputs = node.inputs, .outputs = node.outputs};
    for (const Value& out : node.outputs) backward.grads.push_back(grads[out.id()]);
    for (const Value& in : node.inputs) backward.needs.push_back(in && depends[in.id()]);
    if (std::ranges::count(backward.grads, Value{}) == std::ssize(backward.grads) ||
        !std::ranges::contains(backward.needs, true)) {
      continue;
    }
    backward.grad_is_one = one && backward.grads[0] == one;

    graph.set_scope(node.scope);
    const Values parts = node.op->gradient(backward);
    for (std::size_t i = 0; i < std::min(parts.size(), node.inputs.size()); ++i) {
      if (!parts[i] || !backward.needs[i]) continue;
      if (parts[i].type() != node.inputs[i].type()) {
        throw Error(node.op->name() + " gave a gradient of " + parts[i].type().str() +
                    " for an input of " + node.inputs[i].type().str());
      }
      Value& total = grads[node.inputs[i].id()];
      total = total ? add(parts[i], total) : parts[i];
    }
  }
  graph.set_scope({});

  Values result;
  for (const Value& input : inputs) result.push_back(grads[input.id()]);
  return result;
}

}  // namespace wick
