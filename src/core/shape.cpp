#include "wick/shape.h"

#include <functional>
#include <numeric>
#include <utility>

#include "wick/error.h"

namespace wick {
namespace {

struct DTypeFacts {
  std::string_view name;
  std::size_t size;
};

constexpr std::array<DTypeFacts, 8> dtype_facts{{{"none", 0},
                                                 {"fp32", 4},
                                                 {"fp64", 8},
                                                 {"fp16", 2},
                                                 {"bf16", 2},
                                                 {"u8", 1},
                                                 {"i32", 4},
                                                 {"i64", 8}}};

constexpr std::int64_t max_elements = std::int64_t{1} << 48;

}  // namespace

std::size_t size_of(DType dtype) { return dtype_facts.at(std::to_underlying(dtype)).size; }

std::string_view name_of(DType dtype) { return dtype_facts.at(std::to_underlying(dtype)).name; }

Shape::Shape(std::vector<std::int64_t> sizes) : sizes_(std::move(sizes)) {
  if (rank() > 4) throw InputError("the shape " + str() + " has more than four sizes");
  std::int64_t room = max_elements;
  for (const std::int64_t size : sizes_) {
    if (size < 1) throw InputError("the shape " + str() + " has a size below 1");
    room /= size;
  }
  if (room == 0) throw InputError("the shape " + str() + " has more than 2^48 elements");
}

std::int64_t Shape::elements() const {
  return std::accumulate(sizes_.begin(), sizes_.end(), std::int64_t{1}, std::multiplies{});
}

std::array<std::int64_t, 4> Shape::nchw() const {
  switch (rank()) {
    case 0: return {1, 1, 1, 1};
    case 1: return {1, sizes_[0], 1, 1};
    case 2: return {sizes_[0], sizes_[1], 1, 1};
    case 3: return {1, sizes_[0], sizes_[1], sizes_[2]};
    default: return {sizes_[0], sizes_[1], sizes_[2], sizes_[3]};
  }
}

Shape Shape::with_image(std::int64_t channels, std::int64_t height, std::int64_t width) const {
  return rank() == 3 ? Shape{channels, height, width} : Shape{(*this)[0], channels, height, width};
}

std::string Shape::str() const {
  std::string text;
  for (const std::int64_t size : sizes_) text += (text.empty() ? "" : "x") + std::to_string(size);
  return text.empty() ? "scalar" : text;
}

std::string TensorType::str() const {
  return *this ? shape.str() + " " + std::string(name_of(dtype)) : "none";
}

}  // namespace wick
