#pragma once

// Floats in a register, for kernels whose speed depends on what stays in registers. They are passed
// by reference only, since by value the calling convention depends on the instruction set.

#include "backend/cpu/parallel.h"

// Functions marked WICK_WIDE may run only where `has_wide_vectors()`. They inline their helpers.
#ifdef __x86_64__
#define WICK_WIDE [[gnu::target("avx2,fma")]]
#else
#define WICK_WIDE
#endif
#define WICK_WIDE_HELPER [[gnu::always_inline]] inline
#define WICK_UNROLLED _Pragma("GCC unroll 8")

namespace wick::cpu {

constexpr Index wide_lanes = 8;
using Wide = float __attribute__((vector_size(wide_lanes * sizeof(float))));
/// For AVX-512.
using Wider = float __attribute__((vector_size(2 * sizeof(Wide))));

template <class Vector>
constexpr Index lanes_of = sizeof(Vector) / sizeof(float);

template <class Vector>
struct [[gnu::packed, gnu::may_alias]] InMemory {
  Vector value;
};

template <class Vector = Wide>
WICK_WIDE_HELPER InMemory<Vector>& wide_at(float* address) {
  return *reinterpret_cast<InMemory<Vector>*>(address);
}
template <class Vector = Wide>
WICK_WIDE_HELPER const InMemory<Vector>& wide_at(const float* address) {
  return *reinterpret_cast<const InMemory<Vector>*>(address);
}

#ifdef __x86_64__
inline bool has_wide_vectors() { return has_avx2(); }
#else
inline bool has_wide_vectors() { return true; }
#endif

}  // namespace wick::cpu
