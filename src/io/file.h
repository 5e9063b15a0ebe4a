#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "wick/error.h"

namespace wick {

/// Throws InputError if it cannot be read or holds more than `limit` bytes.
std::string read_file(const std::filesystem::path& path, std::size_t limit);

/// Absolute and without links, or as it is if it cannot be followed.
std::filesystem::path resolved(const std::filesystem::path& path);

/// The disk is full, or a file cannot be written for another reason.
struct WriteError : Error {
  using Error::Error;
};

/// A file that is written at its end. Whatever fails throws a WriteError that names it.
class OutputFile {
 public:
  enum class Mode : bool { must_be_new, may_exist };

  /// Messages call it `name`, if there is one.
  OutputFile(const std::filesystem::path& path, Mode mode, std::string name = {});
  /// Other programs see the bytes at once.
  void append(std::string_view bytes);
  void clear();
  /// Returns once the bytes are on the disk.
  void sync();
  /// Takes a lock that lasts until the file is closed or the process dies. False if another has it.
  bool try_lock();

 private:
  void require(bool succeeded) const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Whether a file must outlast a power cut, which takes a wait for the disk.
enum class Durable : bool { no, yes };

/// Whether it is named as `write_atomically` names a file until it is complete.
bool is_unfinished(const std::filesystem::path& path, std::string_view final_name);

/// Whatever happens, `path` holds either what it held before or all of the parts.
void write_atomically(const std::filesystem::path& path, const std::vector<std::string_view>& parts,
                      Durable durable = Durable::yes);

}  // namespace wick
