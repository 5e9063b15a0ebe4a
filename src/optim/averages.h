#pragma once

#include "backend/builtin_op.h"
#include "optim/tensor_list.h"

namespace wick {

/// state = keep * state + gain * value.
struct Blend {
  float keep;
  float gain;
};

/// The inputs, then state, rounded copy and value for each average. Both counts are optional:
/// `skipped` goes up when the verdict is bad, and while `applied` is zero the values are copied.
struct CommitAverages final : BuiltinOp<CommitAverages> {
  enum Input : std::uint8_t { verdict, skipped, applied, first_state };
  static constexpr std::size_t per_average = 3;

  std::string name() const override { return label; }
  Types infer(const Types& /*inputs*/) const override { return {}; }
  bool writes(std::size_t input) const override {
    return input == skipped || (input >= first_state && (input - first_state) % per_average < 2);
  }
  bool is_side_branch(const Types& /*inputs*/) const override { return true; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  std::string label;
  std::vector<Blend> blends;
};

/// Gathers the inputs of one CommitAverages.
class Averages {
 public:
  Averages(std::string label, Value verdict, Value skipped = {}, Value applied = {})
      : inputs_{verdict, skipped, applied} {
    op_.label = std::move(label);
  }

  void add(Value state, Value value, Blend blend, Value rounded = {}) {
    require_dtype(state.dtype(), {DType::f32});
    require_type("a staged value", value.type(), state.type());
    op_.blends.push_back(blend);
    inputs_.insert(inputs_.end(), {state, rounded, value});
  }

  void commit() const { emit(op_, inputs_); }

 private:
  CommitAverages op_;
  Values inputs_;
};

struct AverageBody {
  struct Entry {
    float* state;
    MixedPointer rounded;
    const float* value;
    Blend blend;
  };

  std::int64_t* skipped_steps;
  const float* applied;

  /// Whether to copy.
  WICK_INLINE bool prepare(float /*squared_norm*/) const {
    return applied != nullptr && *applied == 0;
  }

  WICK_INLINE void operator()(const Entry& entry, Index at, bool copies) const {
    const Blend blend = copies ? Blend{0, 1} : entry.blend;
    const Vec<list_width> value = load<list_width>(entry.value + at);
    Vec<list_width> state = load<list_width>(entry.state + at);
    each<list_width>([&](int i) {
      // Rounding must not move the average of a frozen parameter.
      const bool settled = (applied != nullptr) & (state[i] == value[i]);
      state[i] = settled ? state[i] : blend.keep * state[i] + blend.gain * value[i];
    });
    store<list_width>(entry.state + at, state);
    entry.rounded.put(at, state);
  }

  WICK_INLINE void skipped() const {
    if (skipped_steps != nullptr) ++*skipped_steps;
  }
};

template <class Lists>
Kernel make_kernel(const CommitAverages& op, const KernelRequest& request) {
  using Op = CommitAverages;
  return Lists::commit(
      request, sizes_of(request.inputs, Op::first_state, Op::per_average),
      [blends = op.blends, inputs = request.inputs](std::size_t i, const Buffers& b) {
        const std::size_t at = Op::first_state + i * Op::per_average;
        return AverageBody::Entry{b.in<float>(at),
                                  {b.inputs[at + 1], inputs[at + 1].dtype},
                                  b.in<float>(at + 2),
                                  blends[i]};
      },
      [](const Buffers& b) {
        return AverageBody{b.in<std::int64_t>(Op::skipped), b.in<float>(Op::applied)};
      });
}

}  // namespace wick
