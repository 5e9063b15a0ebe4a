#pragma once

// Kernels over a rows-by-channels matrix are written once, as a "body" that handles V neighbouring
// channels of one row. `cpu::Vectors` and `cuda::Vectors` pick T and V and do the looping.

#include <array>
#include <type_traits>

#include "core/float16.h"
#include "wick/shape.h"

namespace wick {

template <int V, class T = float>
using Vec = std::array<T, V>;

/// Calls `lane(i)` for each i below V, as vector instructions on the CPU.
template <int V, class Lane>
WICK_INLINE void each(Lane&& lane) {
#if defined(__CUDA_ARCH__)
#pragma unroll
#elif !defined(__CUDACC__)
#pragma omp simd
#endif
  for (int i = 0; i < V; ++i) lane(i);
}

template <int V, class T>
WICK_INLINE Vec<V, T> splat(T value) {
  Vec<V, T> result;
  each<V>([&](int i) { result[i] = value; });
  return result;
}

/// V elements as they lie in memory, so that they move in one access.
template <class T, int V>
struct alignas(sizeof(T) * V) Packed {
  using Wide = std::conditional_t<std::is_integral_v<T>, int, float>;
  T items[V];

  WICK_INLINE Vec<V, Wide> unpack() const {
    Vec<V, Wide> values;
    each<V>([&](int i) { values[i] = static_cast<Wide>(items[i]); });
    return values;
  }
  WICK_INLINE void pack(const Vec<V, Wide>& values) {
    each<V>([&](int i) { items[i] = static_cast<T>(values[i]); });
  }
};

// Two to a register: unpacking is a shift or a mask, and one instruction rounds both.
template <int V>
  requires(V > 1)
struct alignas(2 * V) Packed<BFloat16, V> {
  std::uint32_t pairs[V / 2];

  WICK_INLINE Vec<V> unpack() const {
    Vec<V> values;
    each<V / 2>([&](int i) {
      values[2 * i] = BFloat16::low_of(pairs[i]);
      values[2 * i + 1] = BFloat16::high_of(pairs[i]);
    });
    return values;
  }
  WICK_INLINE void pack(const Vec<V>& values) {
    each<V / 2>([&](int i) { pairs[i] = BFloat16::round_pair(values[2 * i], values[2 * i + 1]); });
  }
};

/// Asks for what lies half a page on, since a CPU's own prefetcher stops at each page's end.
template <int V, class T>
WICK_INLINE void look_ahead([[maybe_unused]] const T* place) {
#ifndef __CUDACC__
  constexpr std::size_t line = 64;
  const std::uintptr_t ahead = reinterpret_cast<std::uintptr_t>(place) + 2048;
  for (std::size_t byte = 0; byte + line <= V * sizeof(T); byte += line) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may pass the end, which a pointer must not.
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + byte));
  }
#endif
}

template <int V, class T>
WICK_INLINE Packed<T, V> fetch(const T* source) {
  look_ahead<V>(source);
  return *reinterpret_cast<const Packed<T, V>*>(source);
}

/// Zeros where the tensor is left out.
template <int V, class T>
WICK_INLINE Packed<T, V> fetch_optional(const T* tensor, Index offset) {
  Packed<T, V> packed{};
  if (tensor != nullptr) packed = fetch<V>(tensor + offset);
  return packed;
}

template <int V, class T>
WICK_INLINE auto load(const T* source) {
  return fetch<V>(source).unpack();
}

template <int V>
WICK_INLINE Vec<V> load_or(const float* tensor, Index offset, float fallback) {
  return tensor != nullptr ? load<V>(tensor + offset) : splat<V>(fallback);
}

template <int V, class T, class Wide>
WICK_INLINE void store(T* target, const Vec<V, Wide>& values) {
  look_ahead<V>(target);
  Packed<T, V> packed;
  packed.pack(values);
  *reinterpret_cast<Packed<T, V>*>(target) = packed;
}

/// The larger of the two, or NaN if `value` is NaN.
WICK_INLINE float at_least(float value, float floor) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  float result;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(result) : "f"(value), "f"(floor));
  return result;
#else
  return value < floor ? floor : value;
#endif
}

/// The same, but NaN if either is.
WICK_INLINE float larger(float a, float b) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return at_least(a, b);
#else
  return (a > b) | (a != a) ? a : b;
#endif
}

/// Buffers are padded, so where shapes do not matter, any tensor can be walked in whole rows of
/// this length. Odd channel counts then get wide accesses too.
constexpr Index flat_row = 64;

inline TensorType in_flat_rows(const TensorType& type) {
  return {{ceil_div(type.shape.elements(), flat_row), flat_row}, type.dtype};
}

/// Tells a body's maker which element type and width to use.
template <class T, int V>
struct Lanes {};

struct Nothing {};

/// The defaults of a body. For `map` it adds `operator()(constants, fetched, row, channel)`.
struct VectorBody {
  /// How many rows a GPU thread fetches before it uses the first.
  static constexpr int in_flight = 1;
  /// What depends on the channels alone; kept in registers from row to row.
  WICK_INLINE static Nothing constants(Index /*channel*/) { return {}; }
  WICK_INLINE static Nothing fetch_row(Index /*row*/, Index /*channel*/) { return {}; }
};

// For `sum`, which adds up two quantities for each channel in a fixed order, a body has
//   constants(channel, first_row)
//   operator()(constants, fetched, row, channel, Sums<V>&)
//   widen(Totals, rows, first_row, channel): corrects one channel's sums over one run of rows
//   finish: a functor that takes (channel, Totals) for all rows.

template <int V>
struct Sums {
  Vec<V> first{};
  Vec<V> second{};
};

struct alignas(16) Totals {
  double first = 0;
  double second = 0;

  WICK_INLINE void operator+=(const Totals& other) {
    first += other.first;
    second += other.second;
  }
};

}  // namespace wick

#ifndef __CUDACC__
#include "backend/cpu/lanes.h"
#endif
