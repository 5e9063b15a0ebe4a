#pragma once

#include <cstddef>
#include <vector>

namespace wick {

/// A buffer that is in use from step `first` to step `last`, both included.
struct Lifetime {
  std::size_t bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

struct MemoryPlan {
  std::vector<std::size_t> offsets;
  std::size_t bytes = 0;
};

/// Places the buffers in one arena so that no two that are alive together overlap.
MemoryPlan plan_memory(const std::vector<Lifetime>& buffers);

}  // namespace wick
