#pragma once

// Batch norm, bias, residual sums and activations are all stages of one chain:
//
//   y = activation((x - mean) / sqrt(variance + eps) * weight + bias + before) + after
//
// Each stage is optional, so a lone relu and a fully fused block are the same kernel.

#include <cmath>

#include "backend/vector.h"
#include "layers/channelwise/activation.h"
#include "wick/kernel.h"

namespace wick {

struct Chain {
  Activation activation = {};
  float eps = 0;
  /// Whether mean and variance are x's own, so that the gradient flows through them.
  bool batch_moments = false;
};

/// Every op that applies a chain takes these inputs first.
namespace slot {
enum : std::uint8_t { x, mean, variance, weight, bias, before, after, count };
}  // namespace slot

/// A byte of gates covers this much of the tensor, whatever its type.
constexpr int bytes_per_gate = 16;

/// Zero where there is no spread at all, so that the output is the bias.
WICK_INLINE float inverse_deviation(float variance, float eps) {
  const float spread = variance + eps;
#ifdef __CUDA_ARCH__
  const float inverse = rsqrtf(spread);
#else
  const float inverse = 1 / std::sqrt(spread);
#endif
  return spread == 0 ? 0 : inverse;
}

/// The per-channel stages. The mean is subtracted first, which stays exact when it is large.
template <int V>
struct Affine {
  Vec<V> mean;
  Vec<V> scale;
  Vec<V> bias;

  WICK_INLINE float operator()(float x, int i) const { return (x - mean[i]) * scale[i] + bias[i]; }
};

/// A chain with the addresses of its inputs.
template <class T>
struct ChainInputs {
  ChainInputs(const Chain& settings, const Buffers& buffers, Index channel_count)
      : chain(settings),
        channels(channel_count),
        x(buffers.in<T>(slot::x)),
        mean(buffers.in<float>(slot::mean)),
        variance(buffers.in<float>(slot::variance)),
        weight(buffers.in<float>(slot::weight)),
        bias(buffers.in<float>(slot::bias)),
        before(buffers.in<T>(slot::before)),
        after(buffers.in<T>(slot::after)) {}

  Chain chain;
  Index channels;
  const T* x;
  const float* mean;
  const float* variance;
  const float* weight;
  const float* bias;
  const T* before;
  const T* after;

  template <int V>
  WICK_INLINE Vec<V> inverse_deviations(Index c) const {
    Vec<V> values = load_or<V>(variance, c, 1);
    // No branch, so that the loads of all the channel's constants are in flight together.
    const float eps = variance != nullptr ? chain.eps : 0;
    each<V>([&](int i) { values[i] = inverse_deviation(values[i], eps); });
    return values;
  }

  template <int V>
  WICK_INLINE Affine<V> affine(Index c) const {
    Affine<V> result{load_or<V>(mean, c, 0), load_or<V>(weight, c, 1), load_or<V>(bias, c, 0)};
    const Vec<V> inverse = inverse_deviations<V>(c);
    each<V>([&](int i) { result.scale[i] *= inverse[i]; });
    return result;
  }
};

/// The way back from the activation's input to x.
template <int V>
struct AffineGradient {
  Affine<V> affine;
  /// What the batch's own mean and variance take away.
  Vec<V> offset;
  Vec<V> slope;

  WICK_INLINE Vec<V> operator()(const Chain& chain, Vec<V> grad, const Vec<V>& x) const {
    if (chain.batch_moments) {
      each<V>([&](int i) { grad[i] -= offset[i] + (x[i] - affine.mean[i]) * slope[i]; });
    }
    each<V>([&](int i) { grad[i] *= affine.scale[i]; });
    return grad;
  }
};

/// Every op that gives a chain's input gradient takes these inputs after the chain's own.
namespace gradient_slot {
enum : std::uint8_t { dy = slot::count, dweight, dbias, count };
}  // namespace gradient_slot

template <class T>
struct ChainGradientInputs : ChainInputs<T> {
  ChainGradientInputs(const Chain& settings, const Buffers& buffers, const Shape& shape)
      : ChainInputs<T>(settings, buffers, shape.channels()),
        dy(buffers.in<T>(gradient_slot::dy)),
        dweight(buffers.in<float>(gradient_slot::dweight)),
        dbias(buffers.in<float>(gradient_slot::dbias)),
        per_row(1 / static_cast<float>(shape.rows())) {}

  const T* dy;
  const float* dweight;
  const float* dbias;
  float per_row;

  template <int V>
  WICK_INLINE AffineGradient<V> affine_gradient(Index c) const {
    AffineGradient<V> result{this->template affine<V>(c), load_or<V>(dbias, c, 0),
                             load_or<V>(dweight, c, 0)};
    const Vec<V> inverse = this->template inverse_deviations<V>(c);
    each<V>([&](int i) {
      result.offset[i] *= per_row;
      result.slope[i] *= per_row * inverse[i];
    });
    return result;
  }
};

/// What the activation sees.
template <int V>
WICK_INLINE Vec<V> preactivation(const Affine<V>& affine, const Vec<V>& x, const Vec<V>& before) {
  Vec<V> z;
  each<V>([&](int i) { z[i] = affine(x[i], i) + before[i]; });
  return z;
}

}  // namespace wick
