#pragma once

#include <cstdlib>
#include <filesystem>

namespace wick {

/// `$XDG_CACHE_HOME/wick`, else `~/.cache/wick`; empty for a user who has neither.
inline std::filesystem::path cache_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (const auto cache = variable("XDG_CACHE_HOME"); cache.is_absolute()) return cache / "wick";
  const auto home = variable("HOME");
  return home.is_absolute() ? home / ".cache" / "wick" : std::filesystem::path();
}

}  // namespace wick
