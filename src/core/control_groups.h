#pragma once

#include <filesystem>
#include <optional>

namespace wick {

// What this process's control groups, of either version, grant it. Both give nothing where there is
// no limit, and `root` stands for "/".

/// How many CPUs' worth of time, rounded up.
std::optional<int> cpu_quota(const std::filesystem::path& root = "/");
/// The bytes that are left. Cached files count as free, as they make way.
std::optional<std::size_t> memory_quota_left(const std::filesystem::path& root = "/");

/// The number after the word `key` in one of the kernel's tables, or without a key, the first word.
std::optional<std::size_t> table_entry(const std::filesystem::path& table,
                                       const std::string& key = {});

}  // namespace wick
