#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "wick/tensor.h"

namespace wick {

class Graph;
class Op;
struct Node;

/// A place in a Graph. A default Value stands for an optional input that is left out.
class Value {
 public:
  Value() = default;

  explicit operator bool() const { return graph_ != nullptr; }
  Graph& graph() const;
  /// Unique within the graph. A value that was fused away takes the id of its replacement.
  std::size_t id() const;
  const TensorType& type() const;
  const Shape& shape() const { return type().shape; }
  DType dtype() const { return type().dtype; }
  /// Null for a bound tensor.
  const Node* producer() const;
  /// Empty for an op's output.
  const Tensor& tensor() const;

  bool operator==(const Value& other) const;

 private:
  friend class Graph;
  Value(Graph* graph, std::size_t slot) : graph_(graph), slot_(slot) {}

  Graph* graph_ = nullptr;
  std::size_t slot_ = 0;
};

using Values = std::vector<Value>;

struct Node {
  std::shared_ptr<const Op> op;
  Values inputs;
  Values outputs;
  /// The layer that it belongs to, for messages and profiles.
  std::string scope;

  /// The op, if it is a T.
  template <class T>
  const T* as() const {
    return dynamic_cast<const T*>(op.get());
  }
};

/// Ops in program order, over tensors that are bound to it. It must outlive its Values.
class Graph {
 public:
  explicit Graph(Device device = {}) : device_(device) {}
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// Every run reads the tensor's contents of that moment.
  Value bind(Tensor tensor);
  template <class T>
  Value constant(const std::vector<T>& values, TensorType type) {
    return bind(Tensor::from(values, std::move(type), device_));
  }

  /// Appends an op. Throws InputError if it does not accept the inputs' types.
  Values apply(std::shared_ptr<const Op> op, Values inputs);

  /// Names the nodes that are appended from now on.
  void set_scope(std::string scope) { scope_ = std::move(scope); }
  Device device() const { return device_; }
  const std::vector<const Node*>& nodes() const { return order_; }
  std::size_t value_count() const { return slots_.size(); }

 private:
  friend class Value;
  friend class Rewriter;

  struct Slot {
    TensorType type;
    const Node* producer = nullptr;
    Tensor tensor;
    Value replacement;
  };

  Device device_;
  std::string scope_;
  std::deque<Slot> slots_;
  std::deque<Node> nodes_;
  std::vector<const Node*> order_;
};

Types types_of(const Values& values);

/// Appends `op` to the graph of its inputs.
template <class ConcreteOp>
Values emit(ConcreteOp op, const Values& inputs) {
  Value member;
  for (const Value& input : inputs) member = input ? input : member;
  return member.graph().apply(std::make_shared<ConcreteOp>(std::move(op)), inputs);
}

}  // namespace wick
