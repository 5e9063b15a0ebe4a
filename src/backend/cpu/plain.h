#pragma once

// For the plain convolution and matrix product, which stand in where there is no oneDNN.

#include "core/portable.h"
#include "wick/kernel.h"

namespace wick::cpu {

constexpr bool has_onednn = WICK_WITH_ONEDNN;

/// Whether the caller picks the plain stand-in over oneDNN, as tests do.
inline bool wants_plain(const KernelRequest& request) {
  return request.choose_variant && request.choose_variant({"onednn", "plain"}) == "plain";
}

inline float dot(const float* a, const float* b, Index count) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

inline void add_scaled(float* sum, float scale, const float* values, Index count) {
#pragma omp simd
  for (Index i = 0; i < count; ++i) sum[i] += scale * values[i];
}

}  // namespace wick::cpu
