#pragma once

#include <cmath>

#include "backend/exponential.h"
#include "backend/vector.h"

namespace wick {

/// An activation's value and slope at one input. The compiler drops the one that is not used.
struct Tangent {
  float value;
  float slope;
};

/// For divisors of at least 1, where the GPU's quick reciprocal is accurate.
WICK_INLINE float reciprocal(float divisor) {
#ifdef __CUDA_ARCH__
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(divisor));
  return result;
#else
  return 1 / divisor;
#endif
}

WICK_INLINE Tangent sigmoid_at(float z) {
  const float decay = exp_nonpositive(-fabsf(z));
  const float upper = reciprocal(1 + decay);
  return {z >= 0 ? upper : decay * upper, decay * upper * upper};
}

WICK_INLINE Tangent silu_at(float z) {
  const Tangent gate = sigmoid_at(z);
  return {z * gate.value, gate.value + z * gate.slope};
}

WICK_INLINE Tangent tanh_at(float z) {
  const Tangent gate = sigmoid_at(2 * z);
  // Near zero the subtraction would cancel, and the series is exact to the last bit.
  const float square = z * z;
  const float series = z + z * square * (square * (2.0F / 15) - 1.0F / 3);
  return {square < 0.01F ? series : 2 * gate.value - 1, 4 * gate.slope};
}

/// The normal distribution's tail is from Abramowitz and Stegun, 26.2.17, and within 7.5e-8.
WICK_INLINE Tangent gelu_at(float z) {
  const float density = 0.39894228F * exp_nonpositive(-0.5F * z * z);
  const float t = reciprocal(1 + 0.2316419F * fabsf(z));
  const float tail =
      density * t *
      (0.31938153F +
       t * (-0.356563782F + t * (1.781477937F + t * (-1.821255978F + t * 1.330274429F))));
  const float below = z >= 0 ? 1 - tail : tail;
  return {z * below, below + z * density};
}

struct Activation {
  enum class Kind : std::uint8_t { identity, relu, leaky_relu, gelu, silu, sigmoid, tanh };
  Kind kind = Kind::identity;
  float negative_slope = 0;

  WICK_INLINE explicit operator bool() const { return kind != Kind::identity; }
  /// These get kernels of their own, so that they cost relu's neither registers nor branches.
  bool is_rare() const { return kind > Kind::relu; }

  template <int V, bool Rare = false>
  WICK_INLINE void apply(Vec<V>& z) const {
    if constexpr (Rare) {
      each_tangent<V>(z, [&](int i, Tangent at) { z[i] = at.value; });
    } else if (kind == Kind::relu) {
      each<V>([&](int i) { z[i] = at_least(z[i], 0); });
    }
  }

  /// Turns the gradient at the output into the gradient at the input `z`.
  template <int V, bool Rare = false>
  WICK_INLINE void backward(const Vec<V>& z, Vec<V>& grad) const {
    if constexpr (Rare) {
      each_tangent<V>(z, [&](int i, Tangent at) { grad[i] *= at.slope; });
    } else if (kind == Kind::relu) {
      each<V>([&](int i) { grad[i] = z[i] <= 0 ? 0 : grad[i]; });
    }
  }

  template <int V, class Use>
  WICK_INLINE void each_tangent(const Vec<V>& z, Use use) const {
    switch (kind) {
      case Kind::gelu: return each<V>([&](int i) { use(i, gelu_at(z[i])); });
      case Kind::silu: return each<V>([&](int i) { use(i, silu_at(z[i])); });
      case Kind::sigmoid: return each<V>([&](int i) { use(i, sigmoid_at(z[i])); });
      case Kind::tanh: return each<V>([&](int i) { use(i, tanh_at(z[i])); });
      default:
        each<V>([&, fraction = kind == Kind::identity ? 1 : negative_slope](int i) {
          const float slope = z[i] > 0 ? 1 : fraction;
          use(i, {z[i] * slope, slope});
        });
    }
  }
};

}  // namespace wick
