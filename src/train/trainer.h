#pragma once

#include <optional>

#include "train/checkpoint/checkpoint.h"
#include "train/divergence.h"
#include "train/evaluator.h"
#include "train/report/report.h"
#include "train/run_folder.h"

namespace wick {

/// The loop over epochs. It queues steps in slices, and only between two slices does it report,
/// save or stop.
class Trainer {
 public:
  /// Compiles the steps and, given a checkpoint, takes up its state. `seconds` have been spent on
  /// the starting weights.
  Trainer(Model& model, const DataSet& data, const TrainOptions& options,
          const Checkpoint* checkpoint, double seconds);

  /// Leaves the model with the weights that are worth keeping, saves them in the folder if there
  /// is one, and moves the model into the result. Only checkpoints need `data`.
  TrainResult run(RunFolder* folder, std::shared_future<DataPrint> data);

 private:
  void resume(const Checkpoint& checkpoint);
  std::vector<Progress> run_beside_decoding();
  void open(RunFolder& folder, const std::vector<Progress>& slices);
  void run_epochs();
  void begin_epoch();
  void run_slice(std::int64_t steps);
  void take_steps(std::int64_t steps, bool saves);
  void evaluate_epoch();
  void publish_epoch();
  void notify(const std::function<void(const Progress&)>& callback);
  void write_checkpoint();
  TrainResult conclude();
  void save();
  std::string what_is_saved();
  std::optional<Evaluated> evaluated(const std::optional<Evaluation>& figures, bool on_test,
                                     std::int64_t epoch) const;
  bool is_finished() const;

  Model& model_;
  const Config& config_;
  const TrainOptions& options_;
  const Ranks& ranks_ = options_.ranks;
  /// Before all that compiles.
  PinnedKernels kernels_;
  /// If it was still being decoded at the start.
  std::optional<Split> arriving_;
  BatchOrder order_;
  Progress progress_;
  Stepper stepper_;
  std::optional<Evaluator> validator_;
  std::optional<Evaluator> tester_;
  Selection selection_;
  DivergenceWatch watch_;
  /// What this process started from.
  RunState start_;
  std::int64_t finished_epochs_ = 0;
  std::int64_t skipped_in_finished_ = 0;
  bool is_stopping_ = false;
  bool has_compared_weights_ = false;
  Stopwatch stopwatch_;
  double seconds_in_steps_ = 0;
  std::int64_t slice_ = 1;

  /// These are empty without a folder.
  RunFolder* folder_ = nullptr;
  std::optional<Report> report_;
  std::shared_future<DataPrint> data_print_;
  std::optional<CheckpointWriter> checkpoints_;
};

}  // namespace wick
