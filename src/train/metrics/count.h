#pragma once

#include <cmath>

#include "backend/builtin_op.h"
#include "core/philox.h"

namespace wick {

struct TallyTotals {
  double weighted_loss;
  double weight;
  std::int64_t correct;
  std::int64_t labels;
};

/// Adds one batch to the totals. The divisor, the confusion matrix and the clock are optional.
struct Count final : BuiltinOp<Count> {
  enum Input : std::uint8_t { scores, labels, loss, divisor, totals, confusion, clock };

  Count(bool is_sum, Index ignored) : loss_is_sum(is_sum), ignored_label(ignored) {}

  std::string name() const override { return "tally"; }
  Types infer(const Types& inputs) const override;
  bool writes(std::size_t input) const override { return input >= totals; }
  bool is_side_branch(const Types& /*inputs*/) const override { return true; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  bool loss_is_sum;
  Index ignored_label;
};

/// The first largest score seen so far. NaN never wins.
struct Guess {
  float score = -INFINITY;
  int channel = 0;

  WICK_INLINE void consider(const Guess& other) {
    if (other.score > score || (other.score == score && other.channel < channel)) *this = other;
  }
};

template <class T>
struct CountBody {
  CountBody(const Count& op, const Shape& shape, const Buffers& b)
      : scores(b.in<T>(Count::scores)),
        labels(b.in<std::int32_t>(Count::labels)),
        loss(b.in<float>(Count::loss)),
        divisor(b.in<float>(Count::divisor)),
        totals(b.in<TallyTotals>(Count::totals)),
        confusion(b.in<std::int64_t>(Count::confusion)),
        clock(b.in<Clock>(Count::clock)),
        rows(shape.rows()),
        classes(static_cast<int>(shape.channels())),
        loss_is_sum(op.loss_is_sum),
        ignored_label(op.ignored_label) {}

  /// Only evaluation has a clock, and it hides nothing.
  WICK_INLINE bool is_skipped() const { return clock == nullptr && !std::isfinite(*loss); }
  WICK_INLINE bool is_class(int label) const {
    return label >= 0 && label < classes && label != ignored_label;
  }

  WICK_INLINE Guess guess(Index row, int first, int stride) const {
    Guess best;
    for (int channel = first; channel < classes; channel += stride) {
      best.consider({static_cast<float>(scores[row * classes + channel]), channel});
    }
    return best;
  }

  /// For one thread of each batch.
  WICK_INLINE void add_loss() const {
    const double weight = divisor != nullptr ? *divisor : static_cast<double>(rows);
    totals->weighted_loss += loss_is_sum ? *loss : *loss * weight;
    totals->weight += loss_is_sum ? static_cast<double>(rows) : weight;
    if (clock != nullptr) ++clock->step;
  }

  const T* scores;
  const std::int32_t* labels;
  const float* loss;
  const float* divisor;
  TallyTotals* totals;
  std::int64_t* confusion;
  Clock* clock;
  Index rows;
  int classes;
  bool loss_is_sum;
  Index ignored_label;
};

}  // namespace wick
