#pragma once

#include <gtest/gtest.h>

#include "wick/device.h"

namespace wick::test {

/// Runs on the device that is its parameter, and skips where that is a missing GPU.
class OnDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (device().is_cuda() && cuda_device_count() == 0) GTEST_SKIP() << "no GPU";
  }
  static Device device() { return GetParam(); }
};

inline std::string device_suffix(const testing::TestParamInfo<Device>& info) {
  return info.param.is_cuda() ? "cuda" : "cpu";
}

}  // namespace wick::test

#define WICK_SUITE_ON(Suite, ...)                 \
  class Suite : public ::wick::test::OnDevice {}; \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(__VA_ARGS__), ::wick::test::device_suffix)

/// Each `TEST_P(Suite, Name)` becomes Suite.Name/cpu and Suite.Name/cuda.
#define WICK_DEVICE_SUITE(Suite) WICK_SUITE_ON(Suite, ::wick::Device::cpu(), ::wick::Device::cuda())
/// Each `TEST_P(Suite, Name)` becomes Suite.Name/cuda.
#define WICK_GPU_SUITE(Suite) WICK_SUITE_ON(Suite, ::wick::Device::cuda())
