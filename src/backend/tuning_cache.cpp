#include "backend/tuning_cache.h"

#include <fstream>

#include "core/cache_folder.h"

namespace wick {

TuningCache::TuningCache(std::filesystem::path file) : file_(std::move(file)) {
  std::ifstream lines(file_);
  // A last line without its newline was cut short.
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    const std::size_t tab = line.find('\t');
    if (tab != std::string::npos) choices_[line.substr(0, tab)] = line.substr(tab + 1);
  }
}

TuningCache& TuningCache::shared() {
  // The number goes up when kernels change enough to be worth timing again.
  static TuningCache cache(cache_folder().empty() ? "" : cache_folder() / "kernels-1.tsv");
  return cache;
}

std::optional<std::string> TuningCache::find(const std::string& problem) const {
  const std::scoped_lock lock(mutex_);
  const auto found = choices_.find(problem);
  return found == choices_.end() ? std::nullopt : std::optional(found->second);
}

void TuningCache::remember(const std::string& problem, const std::string& variant) {
  const std::scoped_lock lock(mutex_);
  choices_[problem] = variant;
  std::error_code ignored;
  std::filesystem::create_directories(file_.parent_path(), ignored);
  // One append for each line, so that runs side by side do not mix theirs.
  std::ofstream(file_, std::ios::app) << problem + '\t' + variant + '\n';
}

}  // namespace wick
