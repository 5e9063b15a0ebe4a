#pragma once

#include <filesystem>

#include "io/file.h"
#include "wick/train.h"

namespace wick {

inline constexpr const char* model_file_name = "model.safetensors";

/// Where one run's results go.
class RunFolder {
 public:
  /// Throws InputError if `path` holds anything.
  static void require_free(const std::filesystem::path& path);

  /// Creates the folder and writes the config. If `numbered`, it looks for a free name.
  RunFolder(const std::filesystem::path& path, bool numbered, const Config& config);

  void record(const Progress& progress) { metrics_.append(to_json(progress) + "\n"); }
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  /// Only one run can create it, which settles who owns the folder.
  NewFile metrics_;
};

}  // namespace wick
