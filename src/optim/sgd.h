#pragma once

#include "backend/builtin_op.h"
#include "optim/tensor_list.h"

namespace wick {

struct SgdSettings {
  float momentum = 0;
  float weight_decay = 0;
  bool nesterov = false;
};

/// verdict, rate, then gradient, master, rounded copy and velocity for each parameter.
struct Sgd final : BuiltinOp<Sgd> {
  static constexpr std::size_t first_gradient = 2;
  static constexpr std::size_t per_parameter = 4;

  explicit Sgd(const SgdSettings& chosen) : settings(chosen) {}

  std::string name() const override { return "sgd"; }
  Types infer(const Types& /*inputs*/) const override { return {}; }
  bool writes(std::size_t input) const override {
    return input > first_gradient && (input - first_gradient) % per_parameter != 0;
  }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  SgdSettings settings;
};

struct SgdBody {
  struct Entry {
    MixedPointer gradient;
    float* master;
    MixedPointer rounded;
    float* velocity;
  };

  SgdSettings settings;
  const float* rate;

  WICK_INLINE void operator()(const Entry& entry, Index at, float /*squared_norm*/) const {
    constexpr int width = list_width;
    const float lr = *rate;
    const Vec<width> gradient = entry.gradient.get(at);
    Vec<width> weight = load<width>(entry.master + at);
    Vec<width> velocity = load_or<width>(entry.velocity, at, 0);
    each<width>([&](int i) {
      const float decayed = gradient[i] + settings.weight_decay * weight[i];
      velocity[i] = settings.momentum * velocity[i] + decayed;
      weight[i] -=
          lr * (settings.nesterov ? decayed + settings.momentum * velocity[i] : velocity[i]);
    });
    if (entry.velocity != nullptr) store<width>(entry.velocity + at, velocity);
    store<width>(entry.master + at, weight);
    entry.rounded.put(at, weight);
  }

  WICK_INLINE void skipped() const {}
};

template <class Lists>
Kernel make_kernel(const Sgd& op, const KernelRequest& request) {
  return Lists::commit(
      request, sizes_of(request.inputs, Sgd::first_gradient, Sgd::per_parameter),
      [inputs = request.inputs](std::size_t i, const Buffers& b) {
        const std::size_t at = Sgd::first_gradient + i * Sgd::per_parameter;
        return SgdBody::Entry{{b.inputs[at], inputs[at].dtype},
                              b.in<float>(at + 1),
                              {b.inputs[at + 2], inputs[at + 2].dtype},
                              b.in<float>(at + 3)};
      },
      [settings = op.settings](const Buffers& b) { return SgdBody{settings, b.in<float>(1)}; });
}

}  // namespace wick
