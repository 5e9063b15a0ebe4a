#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace wick {

/// `none` is the type of an optional input or output that is left out.
enum class DType : std::uint8_t { none, f32, f64, f16, bf16, u8, i32, i64 };

std::size_t size_of(DType dtype);
std::string_view name_of(DType dtype);

/// Sizes in PyTorch's order: (), (C), (N,C), (C,H,W) or (N,C,H,W).
/// In memory, channels always come last.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<std::int64_t> sizes) : Shape(std::vector(sizes)) {}
  /// Throws InputError for more than four sizes, a size below 1, or over 2^48 elements.
  explicit Shape(std::vector<std::int64_t> sizes);

  int rank() const { return static_cast<int>(sizes_.size()); }
  std::int64_t operator[](int axis) const { return sizes_.at(static_cast<std::size_t>(axis)); }
  const std::vector<std::int64_t>& sizes() const { return sizes_; }
  std::int64_t elements() const;

  /// All four sizes, with 1 for each that this rank lacks.
  std::array<std::int64_t, 4> nchw() const;
  std::int64_t channels() const { return nchw()[1]; }
  /// N * H * W: memory is a matrix of `rows()` by `channels()`.
  std::int64_t rows() const { return elements() / channels(); }
  /// A shape of the same rank, which must be 3 or 4, with other channels, height and width.
  Shape with_image(std::int64_t channels, std::int64_t height, std::int64_t width) const;

  /// Such as "128x1x28x28", or "scalar".
  std::string str() const;
  bool operator==(const Shape&) const = default;

 private:
  std::vector<std::int64_t> sizes_;
};

struct TensorType {
  Shape shape;
  DType dtype = DType::none;

  explicit operator bool() const { return dtype != DType::none; }
  std::size_t bytes() const { return static_cast<std::size_t>(shape.elements()) * size_of(dtype); }
  std::string str() const;
  bool operator==(const TensorType&) const = default;
};

using Types = std::vector<TensorType>;

}  // namespace wick
