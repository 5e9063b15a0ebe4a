#pragma once

// A criterion gives one row's loss, and writes its gradient where that is wanted.

#include "layers/log_softmax/softmax.h"

namespace wick {

/// What a criterion knows of one row.
template <class Real>
struct Sample {
  /// Always within range.
  int label;
  /// The label's class weight.
  Real weight;
  /// The gradient at this row's loss.
  Real scale;
  /// False for an ignored or bad label, whose gradient is zero whatever the row holds.
  bool counts;
  bool wants_gradient;
  /// As the criterion's stages left it.
  Softmax softmax;

  template <class Team, class Term>
  WICK_INLINE void write_gradient(const Team& team, Term term) const {
    if (!wants_gradient) return;
    team.write([term, scale = scale, counts = counts](auto c, Real x, Real second) {
      const Real gradient = scale * term(c, x, second);
      return counts ? gradient : 0;
    });
  }
};

/// Minus the log-probabilities, weighed by the smoothed one-hot label and the class weights.
struct Likelihood {
  static constexpr int inputs = 1;
  static constexpr int stages = Softmax::stages;

  /// Whether x holds logits instead of log-probabilities.
  bool normalizes;
  /// The label's own share, and what smoothing gives to every class.
  float own;
  float spread;
  const float* weights;

  template <class Team>
  WICK_INLINE float operator()(const Team& team, const Sample<float>& sample) const {
    const Softmax softmax = sample.softmax;
    const float at_label = own * sample.weight;
    const float loss = -at_label * softmax.log_probability(team.at(sample.label));
    const auto write_gradient = [&](float mass, auto everywhere) {
      const auto wanted = [=, label = sample.label](auto c) {
        return everywhere(c) + (c == label ? at_label : 0);
      };
      if (normalizes) {
        sample.write_gradient(team, [=](auto c, float x, float /*second*/) {
          return softmax.probability(x) * mass - wanted(c);
        });
      } else {
        sample.write_gradient(team,
                              [=](auto c, float /*x*/, float /*second*/) { return -wanted(c); });
      }
    };
    if (spread == 0) {
      write_gradient(at_label, [](auto /*c*/) { return 0.0F; });
      return loss;
    }

    const auto share = [spread = spread, weights = weights](auto c) {
      return weights != nullptr ? spread * weights[c] : spread;
    };
    const float mass = sum(team, [=](auto c, float /*x*/, float /*second*/) { return share(c); });
    const float smoothed = sum(team, [=](auto c, float x, float /*second*/) {
      return share(c) * softmax.log_probability(x);
    });
    write_gradient(at_label + mass, share);
    return loss - smoothed;
  }
};

template <class Real>
struct MultiMargin {
  static constexpr int inputs = 1;
  static constexpr int stages = 0;

  Real margin;
  bool squared;
  Real per_class;

  template <class Team>
  WICK_INLINE Real operator()(const Team& team, const Sample<Real>& sample) const {
    const int label = sample.label;
    const Real factor = sample.weight * per_class;
    const auto excess = [label, gap = margin - team.at(label)](auto c, Real x) {
      const Real z = gap + x;
      return (c == label) | (z <= 0) ? 0 : z;
    };
    const auto slope = [=, squared = squared](auto c, Real x, Real /*second*/) {
      const Real z = excess(c, x);
      return squared ? 2 * z : (z > 0 ? 1 : z);
    };
    const Real loss = sum(team, [=, squared = squared](auto c, Real x, Real /*second*/) {
      const Real z = excess(c, x);
      return squared ? z * z : z;
    });
    const Real slopes = sample.wants_gradient ? sum(team, slope) : 0;
    sample.write_gradient(team, [=](auto c, Real x, Real second) {
      return factor * (c == label ? -slopes : slope(c, x, second));
    });
    return factor * loss;
  }
};

/// Against the one-hot label, or against the second input.
template <int Inputs>
struct SquaredError {
  static constexpr int inputs = Inputs;
  static constexpr int stages = 0;

  float per_class;

  template <class Team>
  WICK_INLINE float operator()(const Team& team, const Sample<float>& sample) const {
    const float factor = sample.weight * per_class;
    const auto error = [label = sample.label](auto c, float x, float second) {
      return x - (Inputs > 1 ? second : (c == label ? 1.0F : 0.0F));
    };
    const float loss = sum(team, [=](auto c, float x, float second) {
      return error(c, x, second) * error(c, x, second);
    });
    sample.write_gradient(
        team, [=](auto c, float x, float second) { return 2 * factor * error(c, x, second); });
    return factor * loss;
  }
};

}  // namespace wick
