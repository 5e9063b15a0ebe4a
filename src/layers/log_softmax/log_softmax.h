#pragma once

#include "backend/builtin_op.h"
#include "layers/log_softmax/softmax.h"

namespace wick {

struct LogSoftmax final : BuiltinOp<LogSoftmax> {
  explicit LogSoftmax(float added) : extra(added) {}

  std::string name() const override { return "log_softmax"; }
  Types infer(const Types& inputs) const override { return inputs; }
  Values gradient(const Backward& backward) const override;
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  /// exp(constant), or 0.
  float extra;
};

/// The input of a last log_softmax, which changes no prediction, or else the scores themselves.
inline Value before_log_softmax(Value scores) {
  const Node* last = scores.producer();
  return last != nullptr && last->as<LogSoftmax>() != nullptr ? last->inputs[0] : scores;
}

/// x or y, dy -> dx. On a GPU x costs no more, and y's rounding can hide the largest channel.
struct LogSoftmaxGradient final : BuiltinOp<LogSoftmaxGradient> {
  LogSoftmaxGradient(float added, bool from_y) : extra(added), reads_y(from_y) {}

  std::string name() const override { return "log_softmax_gradient"; }
  Types infer(const Types& inputs) const override { return {inputs[0]}; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  float extra;
  bool reads_y;
};

template <class T>
struct SoftmaxBody : RowBody<T> {
  static constexpr int stages = Softmax::stages;
  float extra;
  /// Whether the row holds logits instead of log-probabilities.
  bool normalizes;

  WICK_INLINE static Softmax fetch_row(Index /*row*/) { return {}; }

  template <class Team>
  WICK_INLINE void refine(int stage, const Team& team, Softmax& softmax) const {
    if (normalizes) softmax.refine(stage, team, extra);
  }
};

template <class T>
struct LogSoftmaxBody : SoftmaxBody<T> {
  template <class Team>
  WICK_INLINE void operator()(const Team& team, Index /*row*/, Softmax softmax) const {
    team.write([=](auto /*c*/, float x, float /*second*/) { return softmax.log_probability(x); });
  }
};

template <class T>
struct LogSoftmaxGradientBody : SoftmaxBody<T> {
  static constexpr int inputs = 2;

  template <class Team>
  WICK_INLINE void operator()(const Team& team, Index /*row*/, Softmax softmax) const {
    const float total = sum(team, [](auto /*c*/, float /*x*/, float dy) { return dy; });
    const auto plain = [=](auto /*c*/, float x, float dy) {
      return dy - softmax.probability(x) * total;
    };
    if (this->extra == 0) return team.write(plain);

    // `extra` does not shrink with the max, so the channel that sets the max answers for it.
    constexpr Index none = std::numeric_limits<Index>::max();
    const Index first_largest = team.fold(
        none, [](auto a, auto b) { return a < b ? a : b; },
        [=](Index c, float x, float /*dy*/) { return x == softmax.max ? c : none; });
    const float share = this->extra * softmax.per_total * total;
    team.write([=](Index c, float x, float dy) {
      return plain(c, x, dy) - (c == first_largest ? share : 0);
    });
  }
};

template <class Rows>
Kernel make_kernel(const LogSoftmax& op, const KernelRequest& request) {
  return Rows::map(request, request.inputs[0], [extra = op.extra]<class T>(T, const Buffers& b) {
    return LogSoftmaxBody<T>{{{{b.in<T>(0), nullptr, b.out<T>(0)}}, extra, true}};
  });
}

template <class Rows>
Kernel make_kernel(const LogSoftmaxGradient& op, const KernelRequest& request) {
  return Rows::map(request, request.inputs[0], [op]<class T>(T, const Buffers& b) {
    return LogSoftmaxGradientBody<T>{
        {{{b.in<T>(0), b.in<T>(1), b.out<T>(0)}}, op.extra, !op.reads_y}};
  });
}

}  // namespace wick
