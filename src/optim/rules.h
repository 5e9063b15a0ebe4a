#pragma once

#include "optim/update.h"

namespace wick {

struct Sgd {
  static constexpr const char* name = "sgd";
  static constexpr std::array states{"momentum_buffer"};
  using Step = float;

  float momentum;
  float weight_decay;
  bool nesterov;

  WICK_INLINE static Step at(float rate, float /*updates*/) { return rate; }

  WICK_INLINE void operator()(float rate, float gradient, float& weight, float& velocity) const {
    const float decayed = gradient + weight_decay * weight;
    velocity = momentum * velocity + decayed;
    weight -= rate * (nesterov ? decayed + momentum * velocity : velocity);
  }
};

struct AdamW {
  static constexpr const char* name = "adamw";
  static constexpr std::array states{"exp_avg", "exp_avg_sq"};
  struct Step {
    float shrink;
    float rate;
    float square_correction;
  };

  /// One minus each beta, which fp32 holds far more closely than the beta itself.
  float mean_gain;
  float square_gain;
  float eps;
  float weight_decay;

  WICK_INLINE Step at(float rate, float updates) const {
    const auto filled = [&](float gain) { return -expm1f((updates + 1) * log1pf(-gain)); };
    return {rate * weight_decay, rate / filled(mean_gain), 1 / filled(square_gain)};
  }

  WICK_INLINE void operator()(const Step& step, float gradient, float& weight, float& mean,
                              float& square) const {
    mean += mean_gain * (gradient - mean);
    square += square_gain * (gradient * gradient - square);
    weight -=
        step.shrink * weight + step.rate * mean / (sqrtf(square * step.square_correction) + eps);
  }
};

}  // namespace wick
