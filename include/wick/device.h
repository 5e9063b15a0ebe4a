#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "wick/shape.h"

namespace wick {

/// Names the CPU or one GPU. Work on a device runs in the order in which it was asked for.
struct Device {
  enum class Kind : std::uint8_t { cpu, cuda };
  Kind kind = Kind::cpu;
  int index = 0;

  static Device cpu() { return {}; }
  static Device cuda(int index = 0) { return {Kind::cuda, index}; }
  /// "auto", "cpu", "cuda" or "cuda:N". Throws InputError for a GPU that is not there.
  static Device parse(std::string_view text);

  bool is_cuda() const { return kind == Kind::cuda; }
  std::string str() const;
  bool operator==(const Device&) const = default;
};

/// 0 in a build without CUDA and on a machine without a driver.
int cuda_device_count();
/// Such as "NVIDIA H100 80GB HBM3" or "8 threads". Starts the device.
std::string describe(Device device);
/// bf16 on GPUs that have it, else f32.
DType fastest_dtype(Device device);
/// Waits for the device's work, and throws any error that a kernel has reported.
void synchronize(Device device);

}  // namespace wick
