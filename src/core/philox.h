#pragma once

#include <array>
#include <string_view>

#include "core/portable.h"

namespace wick {

/// The layout of `Parameters::clock()`.
struct Clock {
  std::int64_t step;
  std::uint64_t seed;
};

/// Philox4x32-10 (Salmon et al., 2011), the generator behind cuRAND's Philox.
WICK_INLINE std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter,
                                                std::uint64_t key) {
  auto key_low = static_cast<std::uint32_t>(key);
  auto key_high = static_cast<std::uint32_t>(key >> 32);
  WICK_UNROLL
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * counter[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * counter[2];
    counter = {static_cast<std::uint32_t>(second >> 32) ^ counter[1] ^ key_low,
               static_cast<std::uint32_t>(second),
               static_cast<std::uint32_t>(first >> 32) ^ counter[3] ^ key_high,
               static_cast<std::uint32_t>(first)};
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return counter;
}

/// The random bits of elements 4 * quad to 4 * quad + 3 of a stream, at the clock's step.
WICK_INLINE std::array<std::uint32_t, 4> random_bits(Clock clock, std::uint32_t stream,
                                                     Index quad) {
  return philox({static_cast<std::uint32_t>(quad), static_cast<std::uint32_t>(quad >> 32), stream,
                 static_cast<std::uint32_t>(clock.step)},
                clock.seed);
}

/// In (0, 1].
WICK_INLINE float to_uniform(std::uint32_t bits) {
  return static_cast<float>(static_cast<std::int32_t>(bits >> 8) + 1) * 0x1p-24F;
}

/// The draws of V neighbouring elements. `element` is a multiple of V, and V is 1 or a multiple
/// of 4.
template <int V>
WICK_INLINE std::array<float, V> uniform_draws(Clock clock, std::uint32_t stream, Index element) {
  std::array<float, V> draws{};
  WICK_UNROLL
  for (int first = 0; first < V; first += 4) {
    const auto bits = random_bits(clock, stream, (element + first) >> 2);
    WICK_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (V > 1 || (element & 3) == i) draws[V > 1 ? first + i : 0] = to_uniform(bits[i]);
    }
  }
  return draws;
}

/// A stream that depends only on a name (its FNV-1a hash), so that adding a layer to a network
/// leaves the other layers' draws alone.
constexpr std::uint32_t stream_named(std::string_view name) {
  std::uint32_t hash = 2166136261U;
  for (const char letter : name) hash = (hash ^ static_cast<std::uint8_t>(letter)) * 16777619U;
  return hash;
}

}  // namespace wick
