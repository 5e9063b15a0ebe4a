#include "core/memory_plan.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/backend.h"

namespace wick {
namespace {

/// Best fit over the gaps of an arena that grows at its end.
class Arena {
 public:
  std::size_t take(std::size_t bytes) {
    auto best = gaps_.end();
    for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
      if (gap->second >= bytes && (best == gaps_.end() || gap->second < best->second)) best = gap;
    }
    if (best == gaps_.end()) {
      const std::size_t old_size = size_;
      const auto last = gap_ending_at(size_);
      size_ += bytes - (last == gaps_.end() ? 0 : last->second);
      best = release(old_size, size_ - old_size);
    }
    const auto [offset, room] = *best;
    gaps_.erase(best);
    if (room > bytes) gaps_.emplace(offset + bytes, room - bytes);
    return offset;
  }

  std::map<std::size_t, std::size_t>::iterator release(std::size_t offset, std::size_t bytes) {
    if (const auto next = gaps_.extract(offset + bytes)) bytes += next.mapped();
    const auto previous = gap_ending_at(offset);
    if (previous == gaps_.end()) return gaps_.emplace(offset, bytes).first;
    previous->second += bytes;
    return previous;
  }

  std::size_t size() const { return size_; }

 private:
  std::map<std::size_t, std::size_t>::iterator gap_ending_at(std::size_t offset) {
    auto gap = gaps_.lower_bound(offset);
    if (gap == gaps_.begin()) return gaps_.end();
    --gap;
    return gap->first + gap->second == offset ? gap : gaps_.end();
  }

  std::map<std::size_t, std::size_t> gaps_;
  std::size_t size_ = 0;
};

}  // namespace

MemoryPlan plan_memory(const std::vector<Lifetime>& buffers) {
  // Within a step, buffers are taken before any is released, and the longest-lived first, so that
  // the arena fills and empties like a stack.
  struct Event {
    std::size_t step;
    bool releases;
    std::size_t buffer;
  };
  std::vector<Event> events;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].bytes == 0) continue;
    events.push_back({buffers[i].first, false, i});
    events.push_back({buffers[i].last, true, i});
  }
  std::ranges::stable_sort(events, {}, [&](const Event& event) {
    return std::tuple(event.step, event.releases, ~buffers[event.buffer].last);
  });

  Arena arena;
  std::vector<std::size_t> offsets(buffers.size());
  for (const Event& event : events) {
    const std::size_t bytes = align_buffer(buffers[event.buffer].bytes);
    if (event.releases) {
      arena.release(offsets[event.buffer], bytes);
    } else {
      offsets[event.buffer] = arena.take(bytes);
    }
  }
  return {offsets, arena.size()};
}

}  // namespace wick
