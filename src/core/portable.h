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

/// The same for 0 <= n < 2^31, in three instructions.
class SmallDivisor {
 public:
  struct Result {
    int quotient;
    int remainder;
  };

  SmallDivisor() = default;
  explicit SmallDivisor(int divisor) : divisor_(divisor) {
    while ((Index{1} << shift_) < divisor) ++shift_;
    multiplier_ =
        static_cast<std::uint32_t>((((Index{1} << shift_) - divisor) << 32) / divisor + 1);
  }

  WICK_INLINE int value() const { return divisor_; }

  WICK_INLINE Result divide(int n) const {
    const auto bits = static_cast<std::uint32_t>(n);
    const auto high = static_cast<std::uint32_t>(std::uint64_t{bits} * multiplier_ >> 32);
    const auto quotient = static_cast<int>((high + bits) >> shift_);
    return {quotient, n - quotient * divisor_};
  }

 private:
  int divisor_ = 1;
  int shift_ = 0;
  std::uint32_t multiplier_ = 1;
};

}  // namespace wick
