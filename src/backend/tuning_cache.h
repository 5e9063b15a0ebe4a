#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace wick {

/// Timed choices, one "problem<TAB>variant" to a line; the last line for a problem counts.
/// A file that cannot be read or written only means that kernels are timed again.
class TuningCache {
 public:
  explicit TuningCache(std::filesystem::path file);

  /// The one in the user's cache folder.
  static TuningCache& shared();

  std::optional<std::string> find(const std::string& problem) const;
  void remember(const std::string& problem, const std::string& variant);

 private:
  std::filesystem::path file_;
  mutable std::mutex mutex_;
  std::map<std::string, std::string> choices_;
};

}  // namespace wick
