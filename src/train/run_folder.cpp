#include "train/run_folder.h"

namespace wick {
namespace {

namespace fs = std::filesystem;

/// Whether it is new.
bool create(const fs::path& path) {
  std::error_code failure;
  if (fs::exists(fs::symlink_status(path, failure))) return false;
  const bool is_new = fs::create_directories(path, failure);
  if (failure) throw InputError(path.string() + ": cannot create the folder: " + failure.message());
  return is_new;
}

fs::path claim(const fs::path& wanted, bool numbered) {
  fs::path path = wanted;
  for (int number = 2; !create(path) && numbered; ++number) {
    path = wanted.string() + "-" + std::to_string(number);
  }
  RunFolder::require_free(path);
  return path;
}

}  // namespace

void RunFolder::require_free(const fs::path& path) {
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return;
  if (fs::is_directory(path, ignored) && fs::is_empty(path, ignored)) return;
  throw InputError(path.string() + ": this is in use, and a run needs a new or empty folder");
}

RunFolder::RunFolder(const fs::path& path, bool numbered, const Config& config)
    : path_(claim(path, numbered)), metrics_(path_ / "metrics.jsonl") {
  write_atomically(path_ / "config.json", {to_json(config), "\n"});
}

}  // namespace wick
