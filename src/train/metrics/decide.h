#pragma once

#include "layers/log_softmax/softmax.h"
#include "train/metrics/count.h"

namespace wick {

/// What became of one labelled image.
struct alignas(16) Verdict {
  std::int32_t label;
  std::int32_t guess;
  std::int32_t rank;
  float confidence;
};

/// scores -> the first largest class of each row. Given the other inputs, it also keeps each row's
/// Verdict, from the place `stride` times the clock's step onwards.
struct Decide final : BuiltinOp<Decide> {
  enum Input : std::uint8_t { scores, labels, clock, verdicts };

  explicit Decide(Index batch_size = 0) : stride(batch_size) {}

  std::string name() const override { return "decide"; }
  Types infer(const Types& inputs) const override;
  bool writes(std::size_t input) const override { return input == verdicts; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Index stride;
};

/// (N,C) scores give (N) i32 classes, and (N,C,H,W) scores (N,1,H,W).
Value best_classes(Value scores);

template <class T>
struct DecideBody : RowBody<T> {
  std::int32_t* guesses;
  const std::int32_t* labels;
  const Clock* clock;
  Verdict* verdicts;
  Index stride;
  int classes;

  template <class Team>
  WICK_INLINE void operator()(const Team& team, Index row, Nothing /*fetched*/) const {
    Softmax softmax;
    softmax.refine(0, team);
    const int none = classes;
    const int first = team.fold(
        none, [](auto a, auto b) { return a < b ? a : b; },
        [top = softmax.max, none](auto c, float x, float /*second*/) {
          return x == top ? static_cast<int>(c) : none;
        });
    const int guess = first == none ? 0 : first;
    if (team.leads()) guesses[row] = guess;
    if (verdicts == nullptr) return;

    const int label = labels[row];
    const int rank = rank_of(team, label >= 0 && label < classes ? label : 0);
    softmax.refine(1, team);
    const float confidence = 1 / softmax.total;
    if (team.leads()) verdicts[clock->step * stride + row] = {label, guess, rank, confidence};
  }
};

template <class Rows>
Kernel make_kernel(const Decide& op, const KernelRequest& request) {
  const TensorType& scores = request.inputs[Decide::scores];
  const auto classes = static_cast<int>(scores.shape.channels());
  return Rows::map(request, scores, [stride = op.stride, classes]<class T>(T, const Buffers& b) {
    return DecideBody<T>{{{b.in<T>(Decide::scores)}},
                         b.out<std::int32_t>(0),
                         b.in<std::int32_t>(Decide::labels),
                         b.in<Clock>(Decide::clock),
                         b.in<Verdict>(Decide::verdicts),
                         stride,
                         classes};
  });
}

}  // namespace wick
