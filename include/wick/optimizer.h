#pragma once

#include <functional>
#include <vector>

#include "wick/layer.h"

namespace wick {

/// What an optimizer sees while it emits its update of one group of parameters.
struct UpdateContext {
  const Options& options;
  std::vector<Trainable> parameters;
  /// One for each parameter, in the type of its `value`.
  Values gradients;
  /// The guard's findings. The update must change nothing unless they are finite.
  Value verdict;
  /// One f32: this step's learning rate.
  Value rate;
  /// Binds the optimizer's state of that name, creating it as zeros on first use.
  std::function<Value(const std::string& name, const TensorType& type)> state;
};

/// Every optimizer declares the option "lr", which the schedule scales.
struct OptimizerDefinition : Definition {
  std::function<void(const UpdateContext&)> build;
};

struct ScheduleDefinition : Definition {
  /// The share of "lr" used at `step`, which counts from 0 to `steps - 1`. It is tabulated on the
  /// host once, so a schedule needs no device code.
  std::function<double(std::int64_t step, std::int64_t steps, const Options&)> factor;
};

/// A definition with its settings.
template <class Kind>
struct Configured {
  Kind definition;
  Options options;
};

/// Ends a training step, and owns the state that lasts between steps.
class Updater {
 public:
  Updater(Configured<OptimizerDefinition> optimizer, const Configured<ScheduleDefinition>& schedule,
          std::int64_t steps, Device device);

  /// Appends the guarded commit. The clock always advances; parameters, optimizer state and the
  /// trace's staged averages change only if the loss and every gradient are finite. `gradients`
  /// has one entry for each of the trace's trainables; those with an empty one are left alone.
  void append(const Trace& trace, Value loss, const Values& gradients);

  /// Steps past the schedule's end keep its last rate.
  double rate_at(std::int64_t step) const;
  /// How many steps changed nothing because they were not finite. Waits for the device.
  std::int64_t skipped_steps() const;

 private:
  Configured<OptimizerDefinition> optimizer_;
  std::vector<float> rates_;
  Tensor rate_table_;
  Tensor skipped_;
  std::map<std::string, Tensor> state_;
};

}  // namespace wick
