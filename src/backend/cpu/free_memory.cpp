#include <sys/resource.h>

#include <algorithm>
#include <limits>

#include "backend/memory.h"
#include "core/control_groups.h"

namespace wick::cpu {

std::size_t free_memory() {
  constexpr std::size_t kibibyte = 1024;
  std::size_t free = std::numeric_limits<std::size_t>::max();
  if (const auto available = table_entry("/proc/meminfo", "MemAvailable:")) {
    free = kibibyte * (*available + table_entry("/proc/meminfo", "SwapFree:").value_or(0));
  }
  free = std::min(free, memory_quota_left().value_or(free));
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0) {
    const std::size_t used = kibibyte * table_entry("/proc/self/status", "VmSize:").value_or(0);
    free = std::min(free, space.rlim_cur - std::min(space.rlim_cur, used));
  }
  return free;
}

}  // namespace wick::cpu
