#pragma once

#include <bit>

#include "core/portable.h"

namespace wick {

/// e^x for x <= 0 or NaN, within a few ulp where it is not tiny, and 0 below about -87. Unlike
/// std::exp it vectorises on the CPU.
WICK_INLINE float exp_nonpositive(float x) {
#ifdef __CUDA_ARCH__
  // Unlike __expf, this spends nothing on results too small to be normal.
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * 1.44269504F));
  return result;
#else
  // x = n ln 2 + r. Adding 1.5 * 2^23 rounds n and leaves it in the low bits.
  constexpr float rounder = 0x1.8p23F;
  const float shifted = x * 1.44269504F + rounder;
  const float n = shifted - rounder;
  const float r = x - n * 0x1.62ep-1F - n * 3.19461849e-5F;
  // A minimax fit, within 4e-9. In pairs of terms, it waits for four products instead of six.
  const float square = r * r;
  const float low = 0.49999994F + 0.166665211F * r;
  const float high = (0.041668389F + 0.00836872403F * r) + 0.00138145837F * square;
  const float series = (1 + r) + (low + high * square) * square;
  const auto power = std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127) << 23);
  return x < -87 ? 0 : series * power;
#endif
}

}  // namespace wick
