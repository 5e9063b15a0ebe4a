#include "wick/graph.h"

#include "wick/error.h"
#include "wick/op.h"

namespace wick {

Graph& Value::graph() const {
  if (graph_ == nullptr) throw InputError("a value is empty where one is needed");
  return *graph_;
}

std::size_t Value::id() const {
  const Value& replacement = graph().slots_[slot_].replacement;
  return replacement ? replacement.id() : slot_;
}

const TensorType& Value::type() const {
  static const TensorType left_out;
  return *this ? graph_->slots_[id()].type : left_out;
}

const Node* Value::producer() const { return graph().slots_[id()].producer; }

const Tensor& Value::tensor() const { return graph().slots_[id()].tensor; }

bool Value::operator==(const Value& other) const {
  return graph_ == other.graph_ && (graph_ == nullptr || id() == other.id());
}

Value Graph::bind(Tensor tensor) {
  if (!tensor) throw InputError("cannot bind an empty tensor");
  if (tensor.device() != device_) {
    throw InputError("cannot bind a tensor on " + tensor.device().str() + " to a graph on " +
                     device_.str());
  }
  slots_.push_back({.type = tensor.type(), .tensor = std::move(tensor)});
  return {this, slots_.size() - 1};
}

Values Graph::apply(std::shared_ptr<const Op> op, Values inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i]) continue;
    if (inputs[i].graph_ != this) throw InputError(op->name() + " has inputs from two graphs");
    if (op->writes(i) && inputs[i].producer() != nullptr) {
      throw InputError(op->name() + " can write only to bound tensors");
    }
  }
  const Types types = op->infer(types_of(inputs));
  Node& node = nodes_.emplace_back(Node{std::move(op), std::move(inputs), {}, scope_});
  for (const TensorType& type : types) {
    slots_.push_back({.type = type, .producer = &node});
    node.outputs.push_back({this, slots_.size() - 1});
  }
  order_.push_back(&node);
  return node.outputs;
}

Types types_of(const Values& values) {
  Types types;
  types.reserve(values.size());
  for (const Value& value : values) types.push_back(value.type());
  return types;
}

Values Op::gradient(const Backward& /*backward*/) const {
  throw InputError(name() + " has no gradient");
}

}  // namespace wick
