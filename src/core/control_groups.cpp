#include "core/control_groups.h"

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>

namespace wick {
namespace {

namespace fs = std::filesystem;

using Limit = std::optional<std::size_t>;

/// Every group from the mount down to the process's own applies. In a container the mount is often
/// that group itself, and the rest of the path leads nowhere.
Limit least_limit(const fs::path& root, const std::string& controller,
                  Limit (*limit_of)(const fs::path& group)) {
  Limit least;
  const auto consider = [&](const fs::path& group) {
    if (const Limit limit = limit_of(group)) least = std::min(*limit, least.value_or(*limit));
  };
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string number, controllers, path; std::getline(groups, number, ':') &&
                                              std::getline(groups, controllers, ':') &&
                                              std::getline(groups, path);) {
    const bool is_named = ("," + controllers + ",").contains("," + controller + ",");
    if (!controllers.empty() && !is_named) continue;
    fs::path group = root / "sys/fs/cgroup" / (is_named ? controller : "");
    consider(group);
    for (const fs::path& name : fs::path(path).relative_path()) consider(group /= name);
  }
  return least;
}

/// Without a limit, version 2 has "max" for the time, and version 1 has -1.
Limit cpus_in(const fs::path& group) {
  std::int64_t time = 0;
  std::int64_t period = 0;
  if (std::ifstream both(group / "cpu.max"); both) {
    both >> time >> period;
  } else {
    std::ifstream(group / "cpu.cfs_quota_us") >> time;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (time <= 0 || period <= 0) return {};
  return std::min<std::int64_t>((time - 1) / period + 1, std::numeric_limits<int>::max());
}

Limit memory_left_in(const fs::path& group) {
  for (const auto& [limit_file, used_key] :
       {std::pair("memory.max", "anon"), {"memory.limit_in_bytes", "total_rss"}}) {
    if (const Limit limit = table_entry(group / limit_file)) {
      return *limit - std::min(*limit, table_entry(group / "memory.stat", used_key).value_or(0));
    }
  }
  return {};
}

}  // namespace

std::optional<int> cpu_quota(const fs::path& root) { return least_limit(root, "cpu", cpus_in); }

std::optional<std::size_t> memory_quota_left(const fs::path& root) {
  return least_limit(root, "memory", memory_left_in);
}

std::optional<std::size_t> table_entry(const fs::path& table, const std::string& key) {
  std::ifstream words(table);
  for (std::string word; word != key && words >> word;) {
  }
  std::size_t number = 0;
  return words >> number ? std::optional(number) : std::nullopt;
}

}  // namespace wick
