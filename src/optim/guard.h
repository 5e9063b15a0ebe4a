#pragma once

#include <limits>

#include "backend/builtin_op.h"
#include "core/philox.h"
#include "optim/tensor_list.h"

namespace wick {

/// Of a verdict on inputs `first`, `first + stride` and so on.
TensorType verdict_type(const Types& inputs, std::size_t first, std::size_t stride);

/// clock, the schedule's table, loss, gradients... -> the verdict, and this step's entry of the
/// table. The verdict's elements add up to the squared norm of the gradients, or to something not
/// finite if the loss or any gradient is not.
struct Inspect final : BuiltinOp<Inspect> {
  enum Input : std::uint8_t { clock, rates, loss };

  explicit Inspect(bool advances_clock) : advances(advances_clock) {}

  std::string name() const override { return advances ? "inspect_gradients" : "group_rate"; }
  Types infer(const Types& inputs) const override {
    return {verdict_type(inputs, loss, 1), {{}, DType::f32}};
  }
  bool writes(std::size_t input) const override { return advances && input == clock; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  bool advances;
};

/// Which steps share an update.
struct Cadence {
  int period;
  Index steps;
};

/// clock, the losses' sum, then the loss and nothing, then each gradient and its sum -> a verdict
/// on the sums, and the loss for Inspect. That is NaN while no update is due, which holds the
/// update back with no branch in the graph.
struct Accumulate final : BuiltinOp<Accumulate> {
  enum Input : std::uint8_t { clock, loss_sum, loss };

  explicit Accumulate(Cadence chosen) : cadence(chosen) {}

  std::string name() const override { return "accumulate_gradients"; }
  Types infer(const Types& inputs) const override {
    return {verdict_type(inputs, loss, 2), {{}, DType::f32}};
  }
  bool writes(std::size_t input) const override { return input % 2 == 1; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Cadence cadence;
};

/// `weight` is zero for the loss, which then shows only by not being finite.
WICK_INLINE Vec<list_width> weighted_squares(Vec<list_width> values, int valid, float weight) {
  each<list_width>([&](int i) {
    const float square = weight * values[i] * values[i];
    values[i] = i < valid ? square : 0;
  });
  return values;
}

struct InspectBody {
  struct Entry {
    MixedPointer values;
    float weight;
  };

  Clock* clock;
  const float* rates;
  Index rate_count;
  float* rate;
  bool advances;

  WICK_INLINE Vec<list_width> operator()(const Entry& entry, Index at, int valid) const {
    return weighted_squares(entry.values.get(at), valid, entry.weight);
  }

  WICK_INLINE void once() const {
    *rate = rates[std::min(clock->step, rate_count - 1)];
    if (advances) ++clock->step;
  }
};

struct AccumulateBody {
  struct Entry {
    MixedPointer values;
    /// Null for the loss.
    float* sum;
  };

  const Clock* clock;
  Cadence cadence;
  Divisor period;
  const float* loss;
  float* loss_sum;
  float* due_loss;

  WICK_INLINE Index turn() const { return period.divide(clock->step).remainder; }

  WICK_INLINE Vec<list_width> operator()(const Entry& entry, Index at, int valid) const {
    const Vec<list_width> values = entry.values.get(at);
    if (entry.sum == nullptr) return weighted_squares(values, valid, 0);
    const float share = 1 / static_cast<float>(cadence.period);
    Vec<list_width> sum = load_or<list_width>(turn() > 0 ? entry.sum : nullptr, at, 0);
    each<list_width>([&](int i) { sum[i] += share * values[i]; });
    store<list_width>(entry.sum + at, sum);
    return weighted_squares(sum, valid, 1);
  }

  WICK_INLINE void once() const {
    *loss_sum = (turn() > 0 ? *loss_sum : 0) + *loss;
    const bool due = turn() + 1 == cadence.period || clock->step + 1 == cadence.steps;
    *due_loss = due ? *loss_sum : std::numeric_limits<float>::quiet_NaN();
  }
};

template <class Lists>
Kernel make_kernel(const Inspect& op, const KernelRequest& request) {
  const Types& inputs = request.inputs;
  return Lists::reduce(
      request, sizes_of(inputs, Inspect::loss, 1),
      [inputs](std::size_t i, const Buffers& b) {
        const std::size_t input = Inspect::loss + i;
        return InspectBody::Entry{{b.inputs[input], inputs[input].dtype}, i == 0 ? 0.0F : 1.0F};
      },
      [count = inputs[Inspect::rates].shape.elements(), advances = op.advances](const Buffers& b) {
        return InspectBody{b.in<Clock>(Inspect::clock), b.in<float>(Inspect::rates), count,
                           b.out<float>(1), advances};
      });
}

template <class Lists>
Kernel make_kernel(const Accumulate& op, const KernelRequest& request) {
  return Lists::reduce(
      request, sizes_of(request.inputs, Accumulate::loss, 2),
      [inputs = request.inputs](std::size_t i, const Buffers& b) {
        const std::size_t at = Accumulate::loss + 2 * i;
        return AccumulateBody::Entry{{b.inputs[at], inputs[at].dtype}, b.in<float>(at + 1)};
      },
      [cadence = op.cadence](const Buffers& b) {
        return AccumulateBody{b.in<Clock>(Accumulate::clock),    cadence,
                              Divisor(cadence.period),           b.in<float>(Accumulate::loss),
                              b.in<float>(Accumulate::loss_sum), b.out<float>(1)};
      });
}

}  // namespace wick
