#pragma once

#include <bit>

#include "core/portable.h"

namespace wick {

/// e^x for x <= 0 or NaN, within a few ulp where it is not tiny, and 0 below about -87. Unlike
/// std::exp it vectorises on the CPU.
WICK_INLINE float exp_nonpositive(float x) {
#ifdef __CUDA_ARCH__
  return __expf(x);
#else
  // x = n ln 2 + r. Adding 1.5 * 2^23 rounds n and leaves it in the low bits.
  constexpr float rounder = 0x1.8p23F;
  const float shifted = x * 1.44269504F + rounder;
  const float n = shifted - rounder;
  const float r = x - n * 0x1.62ep-1F - n * 3.19461849e-5F;
  float series = 1.0F / 5040;
  series = series * r + 1.0F / 720;
  series = series * r + 1.0F / 120;
  series = series * r + 1.0F / 24;
  series = series * r + 1.0F / 6;
  series = series * r + 1.0F / 2;
  series = (series * r + 1) * r + 1;
  const auto power = std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127) << 23);
  return x < -87 ? 0 : series * power;
#endif
}

}  // namespace wick
