#include "wick/fusion.h"

#include <algorithm>
#include <utility>

#include "wick/error.h"

namespace wick {

void fuse(Graph& graph, const std::vector<Fusion>& rules, const Values& keep) {
  Rewriter(graph).run(rules, keep);
}

bool Rewriter::is_read(const Node& node) const {
  return std::ranges::any_of(node.outputs, [&](Value out) { return is_read(out); });
}

// A node reads its inputs only while it is read itself, so counts spread towards the graph's start.
void Rewriter::add_readers(Value value, int count) {
  readers_.resize(graph_.value_count());
  std::vector<std::pair<Value, int>> pending{{value, count}};
  while (!pending.empty()) {
    const auto [current, change] = pending.back();
    pending.pop_back();
    if (!current) continue;
    const Node* node = current.producer();
    const bool was_read = node != nullptr && is_read(*node);
    readers_[current.id()] += change;
    if (node == nullptr || was_read == is_read(*node)) continue;
    for (const Value& input : node->inputs) pending.emplace_back(input, was_read ? -1 : 1);
  }
}

void Rewriter::run(const std::vector<Fusion>& rules, const Values& keep) {
  readers_.resize(graph_.value_count());
  for (const Value& value : keep) add_readers(value, 1);

  // Rebuilding the order puts what a rule emits where the node that it replaces stood.
  for (const Node* node : std::exchange(graph_.order_, {})) {
    graph_.set_scope(node->scope);
    Values replacements;
    for (auto rule = rules.begin(); is_read(*node) && rule != rules.end(); ++rule) {
      replacements = (*rule)(*node, *this);
      const auto rest = std::span(node->outputs).subspan(replacements.size());
      if (std::ranges::none_of(rest, [&](Value output) { return is_read(output); })) break;
      replacements.clear();
    }
    for (std::size_t i = 0; i < replacements.size(); ++i) {
      const Value old = node->outputs.at(i);
      if (replacements[i].type() != old.type()) {
        throw Error("a fusion changed the type of an output of " + node->op->name());
      }
      const int readers = readers_[old.id()];
      add_readers(replacements[i], readers);
      add_readers(old, -readers);
      graph_.slots_[old.id()].replacement = replacements[i];
    }
    if (replacements.empty()) graph_.order_.push_back(node);
  }
  graph_.set_scope({});
}

}  // namespace wick
