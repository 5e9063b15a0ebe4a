#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "wick/layer.h"

namespace wick {

/// What an optimizer sees while it emits its update of one group of parameters.
struct UpdateContext {
  const Options& options;
  std::vector<Trainable> parameters;
  /// One for each parameter: fp32, or in the type of its `value`.
  Values gradients;
  /// The guard's findings, which add up to the squared norm of all groups' gradients. The update
  /// must change nothing unless they are finite.
  Value verdict;
  /// One f32: the schedule's share of "lr" at this step.
  Value rate_share;
  /// If there is one, the update first scales the gradients by min(1, this / (norm + 1e-6)).
  std::optional<float> clip_norm;
  /// Binds the optimizer's state of that name, creating it as zeros on first use.
  std::function<Value(const std::string& name, const TensorType& type)> state;
  /// Binds one f32: the number of updates before this one, skipped ones aside, up to 2^24.
  std::function<Value()> applied_updates;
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

/// Parameters with an optimizer of their own.
struct ParameterGroup {
  /// Shell patterns over whole names, such as "*.bias" or "layer[34].*".
  std::vector<std::string> patterns;
  Configured<OptimizerDefinition> optimizer;
  /// By default the main one.
  std::optional<Configured<ScheduleDefinition>> schedule = {};
  /// The share of all steps after which they stay as they are. The schedule ends there.
  double freeze_after = 1;
};

/// What is left at its default adds nothing to the step.
struct UpdateOptions {
  /// A parameter belongs to the first group that matches it, or else to the main optimizer.
  std::vector<ParameterGroup> groups = {};
  /// The most that the norm of all gradients together may be; larger ones are scaled down.
  std::optional<float> clip_norm = {};
  /// Update once in this many steps, and at the last step, from the sum of their gradients divided
  /// by this number. Running statistics still move at every step. A step that is not finite spoils
  /// the rest of the steps that share its update.
  int accumulate = 1;
  /// Keep an exponential moving average of every parameter and running statistic. The first update
  /// copies them; each later one keeps this share of the average.
  std::optional<double> average_decay = {};
};

/// Ends a training step, and owns the state that lasts between steps.
class Updater {
 public:
  /// `steps` counts runs of the step, however many of them share an update.
  Updater(Configured<OptimizerDefinition> optimizer, const Configured<ScheduleDefinition>& schedule,
          std::int64_t steps, Device device, UpdateOptions options = {});

  /// Appends the guarded commit. The clock always advances; parameters, optimizer state, averages
  /// and the trace's staged averages change only if the loss and every gradient are finite.
  /// `gradients` has one entry for each of the trace's trainables; those with an empty one are left
  /// alone. Throws InputError for a pattern that takes no trained parameter.
  void append(const Trace& trace, Value loss, const Values& gradients);
  /// For each of the trace's trainables, whether its group is frozen by that step. A graph that
  /// runs only from then on can leave out their gradients.
  std::vector<bool> frozen_at(std::int64_t step, const Trace& trace) const;
  /// The steps from which a group is frozen.
  std::set<std::int64_t> freezing_steps() const;

  /// Drops the gradients that wait for their update.
  void forget_accumulated();

  /// Of the main optimizer. Steps past the schedule's end keep its last rate.
  double rate_at(std::int64_t step) const;
  /// How many steps changed nothing because they were not finite. Waits for the device.
  std::int64_t skipped_steps() const;
  /// The moving averages, to evaluate or save like any parameters. Null without `average_decay`
  /// and before `append`.
  Parameters* averaged() const { return averaged_.get(); }
  /// By name, once `append` has run: with `averaged`, all that a resumed run needs of the updater.
  const std::map<std::string, Tensor>& state() const { return state_; }

 private:
  /// Of the main optimizer or of a group.
  struct Rates {
    /// The share of "lr" at each step.
    Tensor table;
    std::int64_t frozen_from;
  };

  Rates tabulate(const Configured<ScheduleDefinition>& schedule, double freeze_after,
                 Device device) const;
  /// For each trainable, the number of its group; the main optimizer's is the last.
  std::vector<std::size_t> find_groups(const Trace& trace) const;
  Value bind_state(Graph& graph, const std::string& name, const TensorType& type);
  /// Replaces the loss and the gradients with their sums, and returns this step's own verdict.
  Value accumulate(const Trace& trace, UpdateContext& all, Value& loss);
  void update_groups(const UpdateContext& all, const std::vector<std::size_t>& groups,
                     const Values& rate_shares) const;
  void average_parameters(const Trace& trace, const UpdateContext& all);

  Configured<OptimizerDefinition> optimizer_;
  UpdateOptions options_;
  std::int64_t steps_;
  std::vector<Rates> rates_;
  /// The main optimizer's table, on the host.
  std::vector<float> shares_;
  std::map<std::string, Tensor> state_;
  std::unique_ptr<Parameters> averaged_;
};

}  // namespace wick
