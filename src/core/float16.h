#pragma once

#include <bit>

#include "core/portable.h"

#ifdef __CUDACC__
#include <cuda_bf16.h>
#endif

namespace wick {

/// The upper half of a float, on the host and on the GPU.
struct BFloat16 {
  BFloat16() = default;
  WICK_INLINE explicit BFloat16(float value)
      : bits(static_cast<std::uint16_t>(round_pair(value, 0))) {}
  WICK_INLINE explicit operator float() const {
    return std::bit_cast<float>(std::uint32_t{bits} << 16);
  }

  /// Rounds both to nearest even, which is one instruction on the GPU.
  WICK_INLINE static std::uint32_t round_pair(float low, float high) {
#ifdef __CUDA_ARCH__
    const __nv_bfloat162 pair = __floats2bfloat162_rn(low, high);
    return reinterpret_cast<const std::uint32_t&>(pair);
#else
    const auto round = [](float value) {
      const auto word = std::bit_cast<std::uint32_t>(value);
      const bool is_nan = (word & 0x7FFFFFFFU) > 0x7F800000U;
      return (is_nan ? word | 0x400000U : word + 0x7FFFU + (word >> 16 & 1U)) >> 16;
    };
    return round(low) | round(high) << 16;
#endif
  }
  WICK_INLINE static float low_of(std::uint32_t pair) { return std::bit_cast<float>(pair << 16); }
  WICK_INLINE static float high_of(std::uint32_t pair) {
    return std::bit_cast<float>(pair & 0xFFFF0000U);
  }

  std::uint16_t bits;
};

#ifndef __CUDACC__
using Float16 = _Float16;
#endif

}  // namespace wick
