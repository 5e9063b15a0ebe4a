#pragma once

#include <optional>

#include "train/stages.h"
#include "wick/train.h"

namespace wick {

/// All of training that is on the device: the data, the compiled steps and what they change. Where
/// the config averages, the model's tensors become the averages.
class Stepper {
 public:
  /// `steps` is the length of the schedule. With ranks, `order` is this one's share.
  Stepper(Model& model, DeviceSplit data, const BatchOrder& order, std::int64_t steps,
          const Ranks& ranks = {});
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;

  /// On a GPU this only queues them.
  void run(std::int64_t steps);
  /// One step on these samples, where the data is one batch. They may be fewer.
  void run_on(const Split& batch);
  /// Sets the number of steps taken, which alone decides the next batch, draws and rates.
  void seek(std::int64_t step);

  /// Fills in the loss, accuracy, rate and skipped steps. It waits for the device.
  void read_figures(Progress& progress);

  Tally& tally() { return step_.tally(); }
  Updater& updater() { return step_.updater(); }
  /// Whatever the steps change besides the model's tensors and the clock, under unique names.
  std::vector<Parameter> state();

  /// Runs recent batches again, layer by layer and changing nothing, and says where the first value
  /// goes wrong; empty if none does. It needs the steps' memory, so no step can follow.
  std::string diagnose();

 private:
  void expose_averages(Model& model);
  void require_alive() const;

  Config config_;
  /// It shares the model's tensors, unless those are an average.
  Parameters trained_;
  BatchOrder order_;
  std::int64_t steps_;
  DeviceSplit data_;
  TrainingStep step_;
  std::optional<Stages> stages_;
  /// For the last batch that was short.
  std::optional<Stages> short_stages_;
  std::int64_t taken_ = 0;
};

}  // namespace wick
