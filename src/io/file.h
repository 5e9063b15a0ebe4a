#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace wick {

/// Throws InputError if it cannot be read or holds more than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

/// A file that did not exist before. Whatever fails throws an Error that names it.
class NewFile {
 public:
  explicit NewFile(std::filesystem::path path);
  /// Other programs see the bytes at once.
  void append(std::string_view bytes);
  /// Returns once they are on the disk.
  void sync();

 private:
  void require(bool succeeded) const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Whether a file must outlast a power cut, which takes a wait for the disk.
enum class Durable : bool { no, yes };

/// Whatever happens, `path` holds either what it held before or all of the parts.
void write_atomically(const std::filesystem::path& path, const std::vector<std::string_view>& parts,
                      Durable durable = Durable::yes);

}  // namespace wick
