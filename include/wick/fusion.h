#pragma once

#include <functional>
#include <vector>

#include "wick/op.h"

namespace wick {

class Rewriter;

/// Looks at one node, and emits replacements for its first outputs or returns nothing.
/// They are used only if none of the node's other outputs is read.
using Fusion = std::function<Values(const Node& node, const Rewriter& rewriter)>;

/// Applies the first rule that matches to each node in turn. `keep` lists every value that will
/// be read or differentiated later. Call it before adding ops that write in place, because a
/// fused op reads its inputs later than its parts did.
void fuse(Graph& graph, const std::vector<Fusion>& rules, const Values& keep);

/// What a fusion rule may ask about the graph.
class Rewriter {
 public:
  /// The node whose first output is `value`, if its op is a T and the value has no other reader.
  template <class T>
  const Node* absorbable(Value value) const {
    const Node* node = value ? value.producer() : nullptr;
    const bool fits = node != nullptr && node->as<T>() != nullptr && node->outputs[0] == value;
    return fits && readers_[value.id()] == 1 ? node : nullptr;
  }
  bool is_read(Value value) const { return readers_[value.id()] > 0; }

 private:
  friend void fuse(Graph& graph, const std::vector<Fusion>& rules, const Values& keep);
  explicit Rewriter(Graph& graph) : graph_(graph) {}

  void run(const std::vector<Fusion>& rules, const Values& keep);
  void add_readers(Value value, int count);
  bool is_read(const Node& node) const;

  Graph& graph_;
  std::vector<int> readers_;
};

}  // namespace wick
