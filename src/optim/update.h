#pragma once

// An optimizer is a "rule" for one element, and this op applies it to a whole group in one launch.
// A rule has
//   states: the names of what it keeps for each weight
//   at(rate, updates so far): what is the same for all elements at this step
//   operator()(that, gradient, weight&, state&...)

#include <cmath>

#include "backend/builtin_op.h"
#include "optim/tensor_list.h"
#include "wick/optimizer.h"

namespace wick {

struct UpdateSettings {
  float lr;
  /// Zero for none.
  float clip_norm;
};

WICK_INLINE float clip_factor(float limit, float squared_norm) {
  return limit > 0 ? fminf(1, limit / (sqrtf(squared_norm) + 1e-6F)) : 1;
}

/// The inputs, then gradient, master, rounded copy and the states for each parameter.
template <class Rule>
struct Update final : BuiltinOp<Update<Rule>> {
  enum Input : std::uint8_t { verdict, rate_share, applied, first_gradient };
  static constexpr std::size_t per_parameter = 3 + Rule::states.size();

  Update(const Rule& chosen, const UpdateContext& context)
      : rule(chosen),
        settings{static_cast<float>(context.options.number("lr")), context.clip_norm.value_or(0)} {}

  std::string name() const override { return Rule::name; }
  Types infer(const Types& /*inputs*/) const override { return {}; }
  bool writes(std::size_t input) const override {
    return input > first_gradient && (input - first_gradient) % per_parameter != 0;
  }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  Rule rule;
  UpdateSettings settings;
};

/// Without `keeps_state`, the rule sees zeros for its states and they take no memory.
template <class Rule>
void emit_update(const Rule& rule, const UpdateContext& context, bool keeps_state, Value applied) {
  Values inputs{context.verdict, context.rate_share, applied};
  for (std::size_t i = 0; i < context.parameters.size(); ++i) {
    const auto& [name, value, master] = context.parameters[i];
    inputs.insert(inputs.end(), {context.gradients[i], master, value == master ? Value{} : value});
    for (const char* state : Rule::states) {
      inputs.push_back(keeps_state ? context.state(name + "." + state, master.type()) : Value{});
    }
  }
  emit(Update<Rule>(rule, context), inputs);
}

template <class Rule>
struct UpdateBody {
  static constexpr int states = Rule::states.size();
  struct Entry {
    MixedPointer gradient;
    float* master;
    MixedPointer rounded;
    float* state[states];
  };
  struct Prepared {
    float clip;
    typename Rule::Step step;
  };

  Rule rule;
  UpdateSettings settings;
  const float* rate_share;
  const float* applied;

  WICK_INLINE Prepared prepare(float squared_norm) const {
    return {clip_factor(settings.clip_norm, squared_norm),
            rule.at(settings.lr * *rate_share, applied != nullptr ? *applied : 0)};
  }

  /// The usual entry on the CPU gets a loop of its own, without these tests.
  static bool is_plain(const Entry& entry) {
    return !entry.gradient.narrow && entry.rounded.data == nullptr && entry.state[0] != nullptr;
  }

  template <bool Plain = false>
  WICK_INLINE void operator()(const Entry& entry, Index at, const Prepared& prepared) const {
    constexpr int width = list_width;
    const bool has_state = Plain || entry.state[0] != nullptr;
    Vec<width> gradient = Plain ? load<width>(static_cast<const float*>(entry.gradient.data) + at)
                                : entry.gradient.get(at);
    Vec<width> weight = load<width>(entry.master + at);
    std::array<Vec<width>, states> state;
    WICK_UNROLL
    for (int s = 0; s < states; ++s) {
      state[s] = has_state ? load<width>(entry.state[s] + at) : Vec<width>{};
    }
    each<width>([&](int i) {
      if constexpr (states == 1) {
        rule(prepared.step, prepared.clip * gradient[i], weight[i], state[0][i]);
      } else {
        rule(prepared.step, prepared.clip * gradient[i], weight[i], state[0][i], state[1][i]);
      }
    });
    WICK_UNROLL
    for (int s = 0; s < states; ++s) {
      if (has_state) store<width>(entry.state[s] + at, state[s]);
    }
    store<width>(entry.master + at, weight);
    if (!Plain) entry.rounded.put(at, weight);
  }

  WICK_INLINE void skipped() const {}
};

template <class Lists, class Rule>
Kernel make_kernel(const Update<Rule>& op, const KernelRequest& request) {
  using Op = Update<Rule>;
  using Body = UpdateBody<Rule>;
  return Lists::commit(
      request, sizes_of(request.inputs, Op::first_gradient, Op::per_parameter),
      [inputs = request.inputs](std::size_t i, const Buffers& b) {
        const std::size_t at = Op::first_gradient + i * Op::per_parameter;
        typename Body::Entry entry{{b.inputs[at], inputs[at].dtype},
                                   b.in<float>(at + 1),
                                   {b.inputs[at + 2], inputs[at + 2].dtype},
                                   {}};
        for (int s = 0; s < Body::states; ++s) entry.state[s] = b.in<float>(at + 3 + s);
        return entry;
      },
      [rule = op.rule, settings = op.settings](const Buffers& b) {
        return Body{rule, settings, b.in<float>(Op::rate_share), b.in<float>(Op::applied)};
      });
}

}  // namespace wick
