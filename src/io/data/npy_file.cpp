#include "io/data/npy_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <fstream>

#include "core/float16.h"
#include "io/data/formats.h"

namespace wick {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::uint64_t largest_npy_header = 1 << 16;

std::uint64_t bits_of(std::string_view bytes, bool is_big_endian = false) {
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bits = bits << 8 | static_cast<std::uint8_t>(bytes[is_big_endian ? i : bytes.size() - 1 - i]);
  }
  return bits;
}

/// What follows a key in the header, which is a Python dictionary.
std::string_view after_key(std::string_view header, const std::string& key) {
  const std::size_t at = header.find(key);
  const std::size_t start = header.find_first_not_of("'\": ", at + key.size());
  return at == header.npos || start == header.npos ? "" : header.substr(start);
}

}  // namespace

NpyFile::NpyFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code failure;
  const std::uintmax_t length = file_size(path_, failure);
  if (failure) fail("cannot read the file: " + failure.message());
  const std::string lead = read_at(0, 12);
  if (!lead.starts_with(magic) || lead[6] < 1 || lead[6] > 3) {
    fail("it is no .npy file of version 1 to 3; write it with numpy.save");
  }
  const int length_bytes = lead[6] == 1 ? 2 : 4;
  const std::uint64_t header = bits_of(std::string_view(lead).substr(8, length_bytes));
  if (header > largest_npy_header) fail("its header is above the limit of 64 KiB");
  parse_header(read_at(8 + length_bytes, static_cast<std::int64_t>(header)));
  start_ = 8 + length_bytes + static_cast<std::int64_t>(header);

  double expected = width_;
  for (const std::int64_t size : sizes_) expected *= static_cast<double>(size);
  if (sizes_.empty() || expected == 0) fail("it holds no samples");
  if (const auto found = static_cast<double>(length - start_); found != expected) {
    fail(fmt::format("it is {}: an array of {} takes {:.0f} bytes, but {:.0f} follow the header",
                     found < expected ? "truncated" : "too long", fmt::join(sizes_, "x"), expected,
                     found));
  }
  for (std::size_t axis = 1; axis < sizes_.size(); ++axis) row_length_ *= sizes_[axis];
  if (!is_within_array_limit(sizes_[0], row_length_)) refuse_shape(array_limit);
}

void NpyFile::parse_header(const std::string& header) {
  std::string_view type = after_key(header, "descr");
  type = type.substr(0, type.find_first_of("'\""));
  constexpr std::array<std::string_view, 12> numbers{"b1", "u1", "u2", "u4", "u8", "i1",
                                                     "i2", "i4", "i8", "f2", "f4", "f8"};
  if (type.empty() || !std::ranges::contains(numbers, type.substr(1))) {
    fail(fmt::format("its dtype is \"{:.20}\", but must be of plain numbers, such as uint8", type));
  }
  is_big_endian_ = type[0] == '>';
  kind_ = type[1];
  width_ = type[2] - '0';

  std::string_view shape = after_key(header, "shape");
  if (!shape.starts_with('(')) fail("its header is damaged: it gives no shape");
  // Python 2 wrote an L after each size.
  while (!(shape = shape.substr(std::min(shape.find_first_not_of("(,L "), shape.size())))
              .starts_with(')')) {
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(shape.data(), shape.data() + shape.size(), size);
    if (error != std::errc() || size < 0) fail("its header is damaged: the shape is not numbers");
    sizes_.push_back(size);
    shape.remove_prefix(end - shape.data());
  }
  if (sizes_.size() > 1 && !after_key(header, "fortran_order").starts_with("False")) {
    fail("it is in Fortran order; save numpy.ascontiguousarray of it");
  }
}

std::string NpyFile::read_at(std::int64_t offset, std::int64_t size) const {
  std::string bytes(static_cast<std::size_t>(size), '\0');
  std::ifstream file(path_, std::ios::binary);
  if (!file) fail("cannot read the file: " + std::generic_category().message(errno));
  if (!file.seekg(offset).read(bytes.data(), size)) fail("it is truncated");
  return bytes;
}

std::string NpyFile::bytes(std::int64_t first, std::int64_t count) const {
  return read_at(start_ + first * width_, count * width_);
}

std::vector<double> NpyFile::values(std::int64_t first, std::int64_t count) const {
  const std::string raw = bytes(first, count);
  std::vector<double> numbers(static_cast<std::size_t>(count));
  const int spare_bits = 64 - 8 * width_;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const std::uint64_t bits = bits_of({&raw[i * width_], std::size_t(width_)}, is_big_endian_);
    if (kind_ == 'i') {
      numbers[i] = static_cast<double>(static_cast<std::int64_t>(bits << spare_bits) >> spare_bits);
    } else if (kind_ != 'f') {
      numbers[i] = static_cast<double>(bits);
    } else if (width_ == 2) {
      numbers[i] = static_cast<double>(std::bit_cast<Float16>(static_cast<std::uint16_t>(bits)));
    } else {
      numbers[i] = width_ == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits))
                               : std::bit_cast<double>(bits);
    }
  }
  return numbers;
}

void NpyFile::refuse_shape(const std::string& expectation) const {
  fail(fmt::format("the array is {}, but {}", fmt::join(sizes_, "x"), expectation));
}

void NpyFile::fail(const std::string& message) const {
  throw InputError(path_.string() + ": " + message);
}

}  // namespace wick
