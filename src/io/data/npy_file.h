#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace wick {

/// A NumPy array of numbers in C order. Only its header is held in memory.
class NpyFile {
 public:
  /// Throws InputError unless the header is sound and the file has the length that it implies.
  explicit NpyFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  const std::vector<std::int64_t>& sizes() const { return sizes_; }
  bool holds_floats() const { return kind_ == 'f'; }
  bool holds_bytes() const { return kind_ == 'u' && width_ == 1; }
  /// Elements for each index along the first axis.
  std::int64_t row_length() const { return row_length_; }

  /// These may be called from many threads at once.
  std::string bytes(std::int64_t first, std::int64_t count) const;
  std::vector<double> values(std::int64_t first, std::int64_t count) const;

  /// Throws "PATH: the array is 2x3, but <expectation>".
  [[noreturn]] void refuse_shape(const std::string& expectation) const;
  [[noreturn]] void fail(const std::string& message) const;

 private:
  void parse_header(const std::string& header);
  std::string read_at(std::int64_t offset, std::int64_t size) const;

  std::filesystem::path path_;
  std::vector<std::int64_t> sizes_;
  std::int64_t row_length_ = 1;
  std::int64_t start_ = 0;
  char kind_ = 0;
  int width_ = 0;
  bool is_big_endian_ = false;
};

}  // namespace wick
