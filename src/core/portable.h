#pragma once

// For element maths that is written once and compiled for both the CPU and the GPU.

#include <cstdint>

#ifdef __CUDACC__
#define WICK_INLINE __host__ __device__ __forceinline__
#else
#define WICK_INLINE inline
#endif

#ifdef __CUDA_ARCH__
#define WICK_UNROLL _Pragma("unroll")
#else
#define WICK_UNROLL
#endif

namespace wick {

using Index = std::int64_t;

template <class T>
WICK_INLINE constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
WICK_INLINE constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

/// Divides by multiplying, for 0 <= n < 2^64 / divisor.
class Divisor {
 public:
  struct Result {
    Index quotient;
    Index remainder;
  };

  explicit Divisor(Index divisor = 1)
      : divisor_(divisor),
        reciprocal_(~std::uint64_t{0} / static_cast<std::uint64_t>(divisor) + 1) {}

  WICK_INLINE Index value() const { return divisor_; }

  WICK_INLINE Result divide(Index n) const {
#ifdef __CUDA_ARCH__
    const auto high = static_cast<Index>(__umul64hi(n, reciprocal_));
#else
    const auto high = static_cast<Index>(static_cast<__uint128_t>(n) * reciprocal_ >> 64);
#endif
    const Index quotient = divisor_ == 1 ? n : high;
    return {quotient, n - quotient * divisor_};
  }

 private:
  Index divisor_;
  std::uint64_t reciprocal_;
};

}  // namespace wick
