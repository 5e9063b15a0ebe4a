#pragma once

#include "backend/vector.h"

namespace wick {

struct Activation {
  enum class Kind : std::uint8_t { identity, relu };
  Kind kind = Kind::identity;

  WICK_INLINE explicit operator bool() const { return kind != Kind::identity; }

  template <int V>
  WICK_INLINE void apply(Vec<V>& z) const {
    if (kind == Kind::relu) each<V>([&](int i) { z[i] = at_least(z[i], 0); });
  }

  /// Turns the gradient at the output into the gradient at the input `z`.
  template <int V>
  WICK_INLINE void backward(const Vec<V>& z, Vec<V>& grad) const {
    if (kind == Kind::relu) each<V>([&](int i) { grad[i] = z[i] <= 0 ? 0 : grad[i]; });
  }
};

}  // namespace wick
