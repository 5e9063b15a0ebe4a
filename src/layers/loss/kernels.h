#pragma once

#include "core/backend.h"
#include "layers/loss/criteria.h"
#include "layers/loss/loss.h"

namespace wick {

struct Labels {
  const std::int32_t* classes;
  const float* weights;
  Index class_count;
  /// Outside the range of i32 where none is ignored.
  Index ignored;

  static Index ignored_of(std::optional<int> index) {
    return index ? *index : std::numeric_limits<Index>::max();
  }
  WICK_INLINE bool in_range(int label) const { return label >= 0 && label < class_count; }
  WICK_INLINE float weight_of(int label) const {
    return weights != nullptr && in_range(label) ? weights[label] : 1;
  }
};

template <class Real>
struct StoreLoss {
  Real* loss;
  const float* divisor;
  /// Used where there is no `divisor`.
  Real fixed_share;

  /// Of each row in the result. A mean of no labels is zero.
  WICK_INLINE Real share() const {
    if (divisor == nullptr) return fixed_share;
    return *divisor == 0 ? 0 : 1 / static_cast<Real>(*divisor);
  }
  WICK_INLINE void operator()(Index /*channel*/, const Totals& totals) const {
    if (loss != nullptr) *loss = static_cast<Real>(totals.first * share());
  }
};

template <class T, class Criterion>
struct LossBody : RowBody<T> {
  using Real = RealOf<T>;
  static constexpr int inputs = Criterion::inputs;
  static constexpr int stages = Criterion::stages;
  static constexpr bool sums = true;
  struct Fetched {
    int label;
    Real scale;
    Softmax softmax = {};
  };

  Criterion criterion;
  Labels labels;
  FaultReporter bad_label;
  const Real* seed;
  /// Whether the seed and the loss have an element for each row.
  bool unreduced;
  Real* row_losses;
  StoreLoss<Real> finish;

  WICK_INLINE Fetched fetch_row(Index row) const {
    return {inputs > 1 ? 0 : labels.classes[row],
            finish.share() * (seed != nullptr ? seed[unreduced ? row : 0] : 1)};
  }

  template <class Team>
  WICK_INLINE void refine(int stage, const Team& team, Fetched& got) const {
    if (criterion.normalizes) got.softmax.refine(stage, team);
  }

  template <class Team>
  WICK_INLINE Real operator()(const Team& team, Index row, const Fetched& got) const {
    const bool ignored = got.label == labels.ignored;
    const bool counts = !ignored && labels.in_range(got.label);
    const Real own =
        criterion(team, Sample<Real>{counts ? got.label : 0, labels.weight_of(got.label), got.scale,
                                     counts, this->data.output != nullptr, got.softmax});
    const Real loss = counts ? own : (ignored ? 0 : std::numeric_limits<Real>::quiet_NaN());
    if (team.leads()) {
      if (!counts && !ignored) bad_label.raise(got.label);
      if (row_losses != nullptr) row_losses[row] = loss;
    }
    return loss;
  }
};

/// Makes the bodies of one loss op.
struct LossSetup {
  LossOp op;
  Shape shape;
  Fault* fault;

  template <class T, class Criterion>
  LossBody<T, Criterion> body(const Criterion& criterion, const Buffers& b) const {
    using Real = RealOf<T>;
    const bool unreduced = op.reduction == Reduction::none;
    const Real count = op.reduction == Reduction::mean ? static_cast<Real>(shape.rows()) : 1;
    return {
        {{b.in<T>(LossOp::x), Criterion::inputs > 1 ? b.in<T>(LossOp::target) : nullptr,
          b.out<T>(1)}},
        criterion,
        {b.in<std::int32_t>(LossOp::target), b.in<float>(LossOp::weight), shape.channels(),
         Labels::ignored_of(op.ignore_index)},
        {fault, "a label is {}, but the loss's input has classes 0 to {}", shape.channels() - 1},
        b.in<Real>(LossOp::seed),
        unreduced,
        unreduced ? b.out<Real>(0) : nullptr,
        {unreduced ? nullptr : b.out<Real>(0), b.in<float>(LossOp::divisor), 1 / count}};
  }
};

template <class Rows>
Kernel make_kernel(const LossOp& op, const KernelRequest& request) {
  const TensorType& x = request.inputs[LossOp::x];
  const LossSetup setup{op, x.shape, backend_of(request.device).fault()};
  const double per_class = 1 / static_cast<double>(x.shape.channels());
  switch (op.kind) {
    case LossOp::Kind::multi_margin:
      return Rows::map_any_float(request, x, [=]<class T>(T, const Buffers& b) {
        using Real = RealOf<T>;
        return setup.body<T>(MultiMargin<Real>{static_cast<Real>(op.margin.margin),
                                               op.margin.p == 2, static_cast<Real>(per_class)},
                             b);
      });
    case LossOp::Kind::mse:
      return Rows::map(request, x, [=]<class T>(T, const Buffers& b) {
        return setup.body<T>(SquaredError<1>{static_cast<float>(per_class)}, b);
      });
    case LossOp::Kind::mse_of_values:
      return Rows::map(request, x, [=]<class T>(T, const Buffers& b) {
        return setup.body<T>(SquaredError<2>{static_cast<float>(per_class)}, b);
      });
    default:
      return Rows::map(request, x, [=]<class T>(T, const Buffers& b) {
        return setup.body<T>(
            Likelihood{op.kind == LossOp::Kind::cross_entropy, 1 - op.label_smoothing,
                       static_cast<float>(op.label_smoothing * per_class),
                       b.in<float>(LossOp::weight)},
            b);
      });
  }
}

template <int V>
struct LabelWeightBody {
  static constexpr int in_flight = 8;
  struct Finish {
    float* total;
    WICK_INLINE void operator()(Index /*c*/, const Totals& totals) const {
      *total = static_cast<float>(totals.first);
    }
  };

  Labels labels;
  Finish finish;

  WICK_INLINE static Nothing constants(Index /*c*/, Index /*first_row*/) { return {}; }
  WICK_INLINE int fetch_row(Index row, Index /*c*/) const { return labels.classes[row]; }
  WICK_INLINE void operator()(Nothing /*constants*/, int label, Index /*row*/, Index /*c*/,
                              Sums<V>& sums) const {
    sums.first[0] += label == labels.ignored ? 0 : labels.weight_of(label);
  }
  WICK_INLINE static Totals widen(Totals sums, Index /*rows*/, Index /*first_row*/, Index /*c*/) {
    return sums;
  }
};

template <class Vectors>
Kernel make_kernel(const LabelWeight& op, const KernelRequest& request) {
  const TensorType column{{request.inputs[0].shape.elements(), 1}, DType::f32};
  const Index classes = request.inputs[1].shape.elements();
  const Index ignored = Labels::ignored_of(op.ignore_index);
  return Vectors::sum(request, column, [=]<class T, int V>(Lanes<T, V>, const Buffers& b) {
    return LabelWeightBody<V>{{b.in<std::int32_t>(0), b.in<float>(1), classes, ignored},
                              {b.out<float>(0)}};
  });
}

}  // namespace wick
