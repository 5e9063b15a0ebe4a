#pragma once

#include <memory>
#include <span>
#include <vector>

#include "wick/device.h"
#include "wick/shape.h"

namespace wick {

/// Memory on a device, with a shape and a type. Copies share the memory.
class Tensor {
 public:
  Tensor() = default;
  /// Filled with zeros.
  explicit Tensor(TensorType type, Device device = {});

  /// From values in N,C,H,W order, converted to the type's dtype.
  template <class T>
  static Tensor from(const std::vector<T>& values, TensorType type, Device device = {}) {
    Tensor tensor(std::move(type), device);
    tensor.assign(values);
    return tensor;
  }

  /// Values go in and out in N,C,H,W order. T is float, double or std::int64_t.
  template <class T>
  void assign(const std::vector<T>& values);
  /// Waits for the device, and throws any error that a kernel has reported.
  template <class T = float>
  std::vector<T> values() const;

  /// Bytes go in and out as stored, channels last. Reading waits, as `values` does.
  void write(std::span<const std::byte> bytes, std::size_t offset = 0);
  void read(std::span<std::byte> bytes, std::size_t offset = 0) const;
  void zero();

  explicit operator bool() const { return storage_ != nullptr; }
  const TensorType& type() const { return type_; }
  const Shape& shape() const { return type_.shape; }
  DType dtype() const { return type_.dtype; }
  Device device() const { return device_; }
  /// An address on `device()`.
  void* data() const { return storage_.get(); }

 private:
  std::byte* checked_range(std::size_t offset, std::size_t size) const;

  TensorType type_;
  Device device_;
  std::shared_ptr<void> storage_;
};

}  // namespace wick
