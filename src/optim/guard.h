#pragma once

#include "backend/builtin_op.h"
#include "core/philox.h"
#include "optim/tensor_list.h"
#include "wick/layer.h"

namespace wick {

/// clock, rate table, loss, gradients... -> the verdict, and this step's rate. It advances the
/// clock. The verdict's elements add up to the squared norm of the gradients, or to something not
/// finite if the loss or any gradient is not.
struct Inspect final : BuiltinOp<Inspect> {
  enum Input : std::uint8_t { clock, rates, loss };

  std::string name() const override { return "inspect_gradients"; }
  Types infer(const Types& inputs) const override;
  bool writes(std::size_t input) const override { return input == clock; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;
};

/// verdict, count of skipped steps, then state and value for each average.
struct CommitAverages final : BuiltinOp<CommitAverages> {
  static constexpr std::size_t first_state = 2;
  struct Blend {
    float momentum;
    float scale;
  };

  std::string name() const override { return "running_averages"; }
  Types infer(const Types& /*inputs*/) const override { return {}; }
  bool writes(std::size_t input) const override {
    return input == 1 || (input > 1 && input % 2 == 0);
  }
  bool is_side_branch(const Types& /*inputs*/) const override { return true; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  std::vector<Blend> blends;
};

struct InspectBody {
  struct Entry {
    MixedPointer values;
    /// Zero for the loss, which then shows only by not being finite.
    float weight;
  };

  Clock* clock;
  const float* rates;
  Index rate_count;
  float* rate;

  WICK_INLINE float operator()(const Entry& entry, Index at, int valid) const {
    const Vec<list_width> values = entry.values.get(at);
    float sum = 0;
    for (int i = 0; i < list_width; ++i)
      sum += i < valid ? entry.weight * values[i] * values[i] : 0;
    return sum;
  }

  WICK_INLINE void once() const { *rate = rates[std::min(clock->step++, rate_count - 1)]; }
};

struct AverageBody {
  struct Entry {
    float* state;
    const float* value;
    CommitAverages::Blend blend;
  };

  std::int64_t* skipped_steps;

  WICK_INLINE void operator()(const Entry& entry, Index at, float /*squared_norm*/) const {
    const auto [momentum, scale] = entry.blend;
    const Vec<list_width> value = load<list_width>(entry.value + at);
    Vec<list_width> state = load<list_width>(entry.state + at);
    for (int i = 0; i < list_width; ++i) {
      state[i] = (1 - momentum) * state[i] + momentum * scale * value[i];
    }
    store<list_width>(entry.state + at, state);
  }

  WICK_INLINE void skipped() const { ++*skipped_steps; }
};

template <class Lists>
Kernel make_kernel(const Inspect& /*op*/, const KernelRequest& request) {
  const Types& inputs = request.inputs;
  return Lists::reduce(
      request, sizes_of(inputs, Inspect::loss, 1),
      [inputs](std::size_t i, const Buffers& b) {
        const std::size_t input = Inspect::loss + i;
        return InspectBody::Entry{{b.inputs[input], inputs[input].dtype}, i == 0 ? 0.0F : 1.0F};
      },
      [count = inputs[Inspect::rates].shape.elements()](const Buffers& b) {
        return InspectBody{b.in<Clock>(Inspect::clock), b.in<float>(Inspect::rates), count,
                           b.out<float>(1)};
      });
}

template <class Lists>
Kernel make_kernel(const CommitAverages& op, const KernelRequest& request) {
  return Lists::commit(
      request, sizes_of(request.inputs, CommitAverages::first_state, 2),
      [blends = op.blends](std::size_t i, const Buffers& b) {
        const std::size_t state = CommitAverages::first_state + 2 * i;
        return AverageBody::Entry{b.in<float>(state), b.in<float>(state + 1), blends[i]};
      },
      [](const Buffers& b) { return AverageBody{b.in<std::int64_t>(1)}; });
}

}  // namespace wick
