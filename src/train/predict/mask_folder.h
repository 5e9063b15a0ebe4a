#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "wick/image.h"

namespace wick {

/// Where one call's masks go. They carry a mark, and replace no file but an earlier call's mask.
class MaskFolder {
 public:
  /// Creates it. Without a path, it is the first free one of "masks", "masks-2" and so on.
  MaskFolder(const std::filesystem::path& path, std::int64_t classes);

  /// Whether an earlier call wrote this file here.
  bool holds_mask(const std::filesystem::path& file) const;
  /// Keeps an input from being replaced, and frees the folders of its relative `name`.
  void protect(const std::filesystem::path& input, const std::filesystem::path& name);
  /// A place for the mask of the image "a.jpg": "a.png", else "a.jpg.png", else "a.jpg-2.png".
  std::filesystem::path claim(const std::filesystem::path& name);
  /// Any thread may call it.
  void write(const std::filesystem::path& claimed, const Mask& mask) const;

 private:
  bool try_claim(const std::filesystem::path& name);

  std::filesystem::path path_;
  std::filesystem::path resolved_;
  std::vector<Colour> palette_;
  /// Resolved paths in lower case, since some file systems ignore case.
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> last_number_;
};

}  // namespace wick
