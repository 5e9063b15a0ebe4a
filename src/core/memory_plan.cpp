#include "core/memory_plan.h"

#include <algorithm>
#include <numeric>

#include "core/backend.h"

namespace wick {

// Largest first, each at the lowest place that is free throughout its life. A convnet's few large
// buffers then fit tightly, and the many small ones fill the gaps.
MemoryPlan plan_memory(const std::vector<Lifetime>& buffers) {
  std::vector<std::size_t> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t i) { return buffers[i].bytes == 0; });
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) {
    return std::pair(buffers[i].bytes, buffers[i].last - buffers[i].first);
  });

  struct Placed {
    std::size_t offset, end, first, last;
  };
  std::vector<Placed> by_offset;
  MemoryPlan plan{std::vector<std::size_t>(buffers.size())};
  for (const std::size_t index : order) {
    const Lifetime& buffer = buffers[index];
    const std::size_t bytes = align_buffer(buffer.bytes);
    std::size_t offset = 0;
    for (const Placed& other : by_offset) {
      if (other.offset >= offset + bytes) break;
      if (other.first <= buffer.last && buffer.first <= other.last)
        offset = std::max(offset, other.end);
    }
    by_offset.insert(std::ranges::upper_bound(by_offset, offset, {}, &Placed::offset),
                     {offset, offset + bytes, buffer.first, buffer.last});
    plan.offsets[index] = offset;
    plan.bytes = std::max(plan.bytes, offset + bytes);
  }
  return plan;
}

}  // namespace wick
