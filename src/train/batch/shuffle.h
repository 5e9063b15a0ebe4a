#pragma once

#include <algorithm>
#include <cmath>

#include "core/portable.h"

namespace wick {

/// A keyed permutation of 0..size-1 that gives any one position by itself, so that an epoch's
/// order is never stored. It is a Feistel network over a grid that just covers the range. A result
/// outside the range is permuted again; the grid is so tight that few are, and a batch waits for
/// its slowest image.
class Shuffle {
 public:
  /// `size` is below 2^31.
  explicit Shuffle(Index size)
      : size_(static_cast<std::uint32_t>(size)),
        columns_(std::max(least_side, static_cast<std::uint32_t>(std::sqrt(size)))),
        rows_(std::max(least_side, ceil_div(size_, columns_))) {}

  /// SplitMix64's output function, applied so that no two runs share an epoch's key.
  WICK_INLINE static std::uint64_t key(std::uint64_t seed, Index epoch) {
    std::uint64_t bits =
        seed * 0xD1342543DE82EF95U + static_cast<std::uint64_t>(epoch + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
  }

  WICK_INLINE Index operator()(std::uint64_t key, Index position) const {
    std::uint32_t row = static_cast<std::uint32_t>(position) / columns_;
    std::uint32_t column = static_cast<std::uint32_t>(position) - row * columns_;
    const auto increment = static_cast<std::uint32_t>(key >> 32) | 1U;
    while (true) {
      auto round_key = static_cast<std::uint32_t>(key);
      WICK_UNROLL
      for (int pair = 0; pair < 3; ++pair) {
        row = rotate(row, rows_, column ^ (round_key += increment));
        column = rotate(column, columns_, row ^ (round_key += increment));
      }
      if (const std::uint32_t index = row * columns_ + column; index < size_) return index;
    }
  }

 private:
  // Shorter sides would need more rounds to mix.
  static constexpr std::uint32_t least_side = 8;

  /// Moves `value` round a circle of `side` places, by a hash of `bits`.
  WICK_INLINE static std::uint32_t rotate(std::uint32_t value, std::uint32_t side,
                                          std::uint32_t bits) {
    bits *= 0x7FEB352DU;
    bits = (bits ^ bits >> 15) * 0x846CA68BU;
    value += static_cast<std::uint32_t>(std::uint64_t{bits} * side >> 32);
    return value < side ? value : value - side;
  }

  std::uint32_t size_;
  std::uint32_t columns_;
  std::uint32_t rows_;
};

}  // namespace wick
