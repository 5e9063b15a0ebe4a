#pragma once

// How the CPU moves lanes between memory and registers. It specialises backend/vector.h, which
// includes it. Nothing here asks for alignment: a vector may start at any channel.

#include <cstring>
#include <utility>

#include "backend/vector.h"

// GCC does not unroll a loop around `each` by itself, and then keeps its arrays in memory.
#ifndef __clang__
#undef WICK_UNROLL
#define WICK_UNROLL _Pragma("GCC unroll 4")
#endif

namespace wick {
namespace cpu {

/// The lanes of one AVX2 register.
constexpr int register_lanes = 8;
/// Only AVX-512 runs a body this wide, in four of its registers.
constexpr int avx512_lanes = 64;

/// Calls `use(first lane)` for each register of V lanes.
template <int V, int Lanes = register_lanes, class Use>
void each_register(Use use) {
#pragma GCC unroll 8
  for (int first = 0; first < V; first += Lanes) use(first);
}

using Floats [[gnu::vector_size(32), gnu::aligned(4), gnu::may_alias]] = float;
using Ints [[gnu::vector_size(32), gnu::aligned(4), gnu::may_alias]] = std::int32_t;

/// Combines a vector's halves until one lane is left.
template <class Lanes, class Combine>
auto fold_lanes(Lanes lanes, Combine combine) {
  constexpr std::size_t half = sizeof lanes / sizeof lanes[0] / 2;
  if constexpr (half == 1) {
    return combine(lanes[0], lanes[1]);
  } else {
    return [&]<std::size_t... I>(std::index_sequence<I...> /*places*/) {
      return fold_lanes(combine(__builtin_shufflevector(lanes, lanes, I...),
                                __builtin_shufflevector(lanes, lanes, (half + I)...)),
                        combine);
    }(std::make_index_sequence<half>{});
  }
}

inline float sum_of(const Vec<register_lanes>& values) {
  return fold_lanes(*reinterpret_cast<const Floats*>(values.data()),
                    [](auto a, auto b) { return a + b; });
}

}  // namespace cpu

/// Fewer lanes than fill a register are quicker as plain scalars.
template <int V, class Lane>
  requires(V < cpu::register_lanes)
inline void each(Lane&& lane) {
#pragma GCC unroll 8
  for (int i = 0; i < V; ++i) lane(i);
}

/// Vector types stay in registers, where arrays would be copied through the stack.
template <int V>
  requires(V % cpu::register_lanes == 0)
struct Packed<float, V> {
  static constexpr int lanes = V == cpu::avx512_lanes ? 16 : cpu::register_lanes;
  using Part [[gnu::vector_size(lanes * sizeof(float)), gnu::aligned(4), gnu::may_alias]] = float;
  Part parts[V / lanes];

  Vec<V> unpack() const {
    Vec<V> values;
    cpu::each_register<V, lanes>(
        [&](int first) { *reinterpret_cast<Part*>(&values[first]) = parts[first / lanes]; });
    return values;
  }
  void pack(const Vec<V>& values) {
    cpu::each_register<V, lanes>(
        [&](int first) { parts[first / lanes] = *reinterpret_cast<const Part*>(&values[first]); });
  }
};

static_assert(alignof(Packed<float, cpu::register_lanes>) == alignof(float));

template <int V>
  requires(V % cpu::register_lanes == 0)
struct Packed<std::int32_t, V> {
  Vec<V, int> items;

  Vec<V, int> unpack() const { return items; }
  void pack(const Vec<V, int>& values) { items = values; }
};

/// From a loop the compiler would convert two bytes at a time, and the next load would stall.
template <int V>
  requires(V % cpu::register_lanes == 0)
struct Packed<std::uint8_t, V> {
  std::uint8_t items[V];

  Vec<V, int> unpack() const {
    Vec<V, int> values;
    cpu::each_register<V>([&](int first) {
      using Longs [[gnu::vector_size(32)]] = std::uint64_t;
      using Bytes [[gnu::vector_size(32)]] = std::uint8_t;
      std::uint64_t word = 0;
      std::memcpy(&word, &items[first], sizeof word);
      const auto bytes = reinterpret_cast<Bytes>(Longs{word, word, word, word});
      const Bytes spread =
          __builtin_shufflevector(bytes, bytes, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3,  //
                                  20, 20, 20, 20, 21, 21, 21, 21, 22, 22, 22, 22, 23, 23, 23, 23);
      *reinterpret_cast<cpu::Ints*>(&values[first]) = reinterpret_cast<cpu::Ints>(spread) & 0xFF;
    });
    return values;
  }
  void pack(const Vec<V, int>& values) {
    cpu::each_register<V>([&](int first) {
      using Bytes [[gnu::vector_size(32), gnu::aligned(4), gnu::may_alias]] = std::uint8_t;
      const Bytes bytes = *reinterpret_cast<const Bytes*>(&values[first]);
      const auto low = __builtin_shufflevector(bytes, bytes, 0, 4, 8, 12, 16, 20, 24, 28);
      std::memcpy(&items[first], &low, sizeof low);
    });
  }
};

}  // namespace wick
