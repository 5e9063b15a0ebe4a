#include "core/memory_plan.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <utility>

#include "core/backend.h"

namespace wick {
namespace {

/// Stretches of the arena. Those that touch are merged.
class Stretches {
 public:
  void add(std::size_t begin, std::size_t end) {
    for (auto other = begins_.lower_bound(begin); other != begins_.end() && other->second <= end;
         other = begins_.erase(other)) {
      begin = std::min(begin, other->second);
      end = std::max(end, other->first);
    }
    begins_.emplace(end, begin);
  }

  /// The lowest place from `offset` on where `bytes` overlap none.
  std::size_t gap_from(std::size_t offset, std::size_t bytes) const {
    for (auto other = begins_.upper_bound(offset);
         other != begins_.end() && other->second < offset + bytes; ++other) {
      offset = other->first;
    }
    return offset;
  }

 private:
  /// By their ends.
  std::map<std::size_t, std::size_t> begins_;
};

/// What is taken when, as a binary tree over the steps. A buffer then meets a few merged stretches
/// in place of every other buffer.
class Occupancy {
 public:
  explicit Occupancy(std::size_t steps) : leaves_(std::bit_ceil(steps)), nodes_(2 * leaves_) {}

  /// Takes the lowest place that is free throughout the buffer's life.
  std::size_t place(const Lifetime& buffer) {
    std::vector<Node*> covered;
    std::vector<Node*> crossed;
    find(buffer, 1, 0, leaves_, covered, crossed);
    const std::size_t bytes = align_buffer(buffer.bytes);
    std::size_t offset = 0;
    for (std::size_t tried = 1; std::exchange(tried, offset) != offset;) {
      for (const Node* node : covered) offset = node->at_some_step.gap_from(offset, bytes);
      for (const Node* node : crossed) offset = node->throughout.gap_from(offset, bytes);
    }
    for (Node* node : covered) node->throughout.add(offset, offset + bytes);
    for (const auto& nodes : {covered, crossed}) {
      for (Node* node : nodes) node->at_some_step.add(offset, offset + bytes);
    }
    return offset;
  }

 private:
  /// Both leave out the buffers that cover the node's parent.
  struct Node {
    Stretches throughout;
    Stretches at_some_step;
  };

  /// Of the node for the steps from `begin` up to `end` and those below it, lists the highest that
  /// lie within the life, and those that lie only partly in it.
  void find(const Lifetime& life, std::size_t node, std::size_t begin, std::size_t end,
            std::vector<Node*>& covered, std::vector<Node*>& crossed) {
    if (end <= life.first || life.last < begin) return;
    if (life.first <= begin && end <= life.last + 1) return covered.push_back(&nodes_[node]);
    crossed.push_back(&nodes_[node]);
    find(life, 2 * node, begin, (begin + end) / 2, covered, crossed);
    find(life, 2 * node + 1, (begin + end) / 2, end, covered, crossed);
  }

  std::size_t leaves_;
  std::vector<Node> nodes_;
};

}  // namespace

// Largest first, each at the lowest place that is free throughout its life. A convnet's few large
// buffers then fit tightly, and the many small ones fill the gaps.
MemoryPlan plan_memory(const std::vector<Lifetime>& buffers) {
  std::vector<std::size_t> order(buffers.size());
  std::ranges::iota(order, 0);
  std::erase_if(order, [&](std::size_t i) { return buffers[i].bytes == 0; });
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) {
    return std::pair(buffers[i].bytes, buffers[i].last - buffers[i].first);
  });

  std::size_t steps = 0;
  for (const std::size_t index : order) steps = std::max(steps, buffers[index].last + 1);
  Occupancy occupancy(steps);
  MemoryPlan plan{std::vector<std::size_t>(buffers.size())};
  for (const std::size_t index : order) {
    plan.offsets[index] = occupancy.place(buffers[index]);
    plan.bytes = std::max(plan.bytes, plan.offsets[index] + align_buffer(buffers[index].bytes));
  }
  return plan;
}

}  // namespace wick
