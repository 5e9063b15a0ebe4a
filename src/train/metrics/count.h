#pragma once

#include <cmath>

#include "backend/builtin_op.h"
#include "backend/items.h"
#include "backend/row.h"
#include "core/philox.h"

namespace wick {

/// Tells the labels that count from the ignored one.
struct CountedLabels {
  int classes;
  Index ignored;

  WICK_INLINE bool contains(int label) const {
    return label >= 0 && label < classes && label != ignored;
  }
};

/// How many classes are predicted before `label`. Of equal scores the first wins, and NaN never.
template <class Team>
WICK_INLINE int rank_of(const Team& team, int label) {
  const float own = team.at(label);
  const int ahead = team.fold(
      0, [](auto a, auto b) { return a + b; },
      [own, label](auto c, float x, float /*second*/) {
        return static_cast<int>((x > own) | ((x == own) & (c < label)));
      });
  return own == own ? ahead : std::numeric_limits<int>::max();
}

struct TallyTotals {
  double weighted_loss;
  double weight;
  double correct;
  double labels;
  std::int64_t batches;
};

/// Adds one batch to the totals. The divisor and the clock are optional. Without totals, it
/// gives the numbers of right and of counted labels instead, as two f32.
struct Count final : BuiltinOp<Count> {
  enum Input : std::uint8_t { scores, labels, loss, divisor, totals, clock };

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

/// Two such numbers, the loss, its optional divisor, the totals: adds a batch that was counted.
struct AddCounts final : BuiltinOp<AddCounts> {
  enum Input : std::uint8_t { counts, loss, divisor, totals };

  AddCounts(bool is_sum, Index labels) : loss_is_sum(is_sum), rows(labels) {}

  std::string name() const override { return "add_counts"; }
  Types infer(const Types& /*inputs*/) const override { return {}; }
  bool writes(std::size_t input) const override { return input == totals; }
  bool is_side_branch(const Types& /*inputs*/) const override { return true; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  bool loss_is_sum;
  Index rows;
};

struct AddBatch {
  const float* loss;
  const float* divisor;
  TallyTotals* totals;
  Clock* clock;
  double rows;
  bool loss_is_sum;
  float* only_counts = nullptr;

  WICK_INLINE void operator()(Index /*channel*/, const Totals& counts) const {
    if (only_counts != nullptr) {
      only_counts[0] = static_cast<float>(counts.first);
      only_counts[1] = static_cast<float>(counts.second);
      return;
    }
    // Only evaluation has a clock, and it hides nothing.
    if (clock == nullptr && !std::isfinite(*loss)) return;
    const double weight = divisor != nullptr ? *divisor : rows;
    totals->weighted_loss += loss_is_sum ? *loss : *loss * weight;
    totals->weight += loss_is_sum ? counts.second : weight;
    totals->correct += counts.first;
    totals->labels += counts.second;
    ++totals->batches;
    if (clock != nullptr) ++clock->step;
  }
};

template <class T>
struct CountBody : RowBody<T> {
  static constexpr bool sums = true;
  static constexpr bool sums_pairs = true;

  const std::int32_t* labels;
  CountedLabels counted;
  AddBatch finish;

  WICK_INLINE int fetch_row(Index row) const { return labels[row]; }

  /// Whether the row is right, and whether it counts.
  template <class Team>
  WICK_INLINE Totals operator()(const Team& team, Index /*row*/, int label) const {
    const bool counts = counted.contains(label);
    const int rank = rank_of(team, counts ? label : 0);
    return {counts && rank == 0 ? 1.0 : 0.0, counts ? 1.0 : 0.0};
  }
};

template <class Rows>
Kernel make_kernel(const Count& op, const KernelRequest& request) {
  const TensorType& scores = request.inputs[Count::scores];
  return Rows::map(request, scores, [op, shape = scores.shape]<class T>(T, const Buffers& b) {
    return CountBody<T>{
        {{b.in<T>(Count::scores)}},
        b.in<std::int32_t>(Count::labels),
        {static_cast<int>(shape.channels()), op.ignored_label},
        {b.in<float>(Count::loss), b.in<float>(Count::divisor), b.in<TallyTotals>(Count::totals),
         b.in<Clock>(Count::clock), static_cast<double>(shape.rows()), op.loss_is_sum,
         b.outputs.empty() ? nullptr : b.out<float>(0)}};
  });
}

struct AddCountsItem {
  const float* counts;
  AddBatch add;

  WICK_INLINE void operator()(Index /*i*/) const { add(0, {counts[0], counts[1]}); }
};

template <class Vectors>
Kernel make_kernel(const AddCounts& op, const KernelRequest& request) {
  return for_each_item<Vectors>(request, 1, [op](const Buffers& b) {
    return AddCountsItem{b.in<float>(AddCounts::counts),
                         {b.in<float>(AddCounts::loss), b.in<float>(AddCounts::divisor),
                          b.in<TallyTotals>(AddCounts::totals), nullptr,
                          static_cast<double>(op.rows), op.loss_is_sum}};
  });
}

}  // namespace wick
