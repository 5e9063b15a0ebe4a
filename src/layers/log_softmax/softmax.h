#pragma once

#include <cmath>

#include "backend/exponential.h"
#include "backend/row.h"

namespace wick {

/// The softmax of a team's row. NaN channels are left out of it and stay NaN. Until it is refined,
/// it suits a row that holds log-probabilities already.
struct Softmax {
  static constexpr int stages = 3;

  /// `extra` joins the sum of exp(x - max).
  template <class Team>
  WICK_INLINE void refine(int stage, const Team& team, float extra = 0) {
    if (stage == 0) {
      max = largest(team, [](auto /*c*/, float x, float /*second*/) { return x; });
    } else if (stage == 1) {
      total = extra + sum(team, [top = max](auto /*c*/, float x, float /*second*/) {
                const float weight = exp_nonpositive(x - top);
                return x == x ? weight : 0;
              });
    } else {
      per_total = 1 / total;
      log_total = logf(total);
    }
  }

  WICK_INLINE float probability(float x) const { return exp_nonpositive(x - max) * per_total; }
  /// The max goes first: added to the logarithm, a large one would swallow it.
  WICK_INLINE float log_probability(float x) const { return (x - max) - log_total; }

  float max = 0;
  float total = 1;
  float per_total = 1;
  float log_total = 0;
};

}  // namespace wick
