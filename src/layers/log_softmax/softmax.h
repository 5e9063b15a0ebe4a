#pragma once

#include <cmath>

#include "backend/exponential.h"
#include "backend/row.h"

namespace wick {

/// The softmax of a team's row. NaN channels are left out of it and stay NaN.
struct Softmax {
  /// `extra` joins the sum of exp(x - max).
  template <class Team>
  WICK_INLINE static Softmax of(const Team& team, float extra = 0) {
    const float top = largest(team, [](auto /*c*/, float x, float /*second*/) { return x; });
    const float total = extra + sum(team, [top](auto /*c*/, float x, float /*second*/) {
                          const float weight = exp_nonpositive(x - top);
                          return x == x ? weight : 0;
                        });
    return {top, 1 / total, logf(total)};
  }

  WICK_INLINE float probability(float x) const { return exp_nonpositive(x - max) * per_total; }
  /// The max goes first: added to the logarithm, a large one would swallow it.
  WICK_INLINE float log_probability(float x) const { return (x - max) - log_total; }

  float max = 0;
  float per_total = 0;
  float log_total = 0;
};

}  // namespace wick
