#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>

#include "train/evaluator.h"
#include "train/fit.h"
#include "train/log.h"
#include "train/run_folder.h"
#include "train/step.h"
#include "train/stopwatch.h"

namespace wick {
namespace {

/// The device runs this long between two looks at its metrics.
constexpr double slice_seconds = 0.1;
/// A run stops once more than half of this many steps were skipped.
constexpr std::int64_t skip_window = 50;

class Trainer {
 public:
  Trainer(Model& model, const DataSet& data, const TrainOptions& options)
      : config_(model.config()),
        options_(options),
        order_(training_order(config_, data.train.size())),
        progress_{.epochs = config_.train.epochs,
                  .steps = config_.train.epochs * order_.steps_per_epoch},
        step_(config_, model.parameters(),
              upload(data.train, config_.data, model.parameters().device()), order_,
              progress_.steps),
        executable_(step_.graph(), {}, config_.train.compile) {
    if (data.test) evaluator_.emplace(model, *data.test);
    if (order_.batch_size < config_.train.batch_size) {
      log(LogLevel::warning, fmt::format("the batch shrinks from {} to the {} training images",
                                         config_.train.batch_size, order_.batch_size));
    }
    log(LogLevel::info,
        fmt::format("training on {} images, testing on {}: {} steps of {} in {}", data.train.size(),
                    data.test ? data.test->size() : 0, progress_.steps, order_.batch_size,
                    name_of(model.parameters().compute_dtype())));
  }

  Progress run(RunFolder* folder) {
    stopwatch_ = {};
    while (progress_.epoch < progress_.epochs) {
      run_epoch();
      if (folder != nullptr) folder->record(progress_);
      if (options_.on_epoch) options_.on_epoch(progress_);
    }
    require_mostly_finite(progress_.skipped_steps, progress_.steps);
    if (progress_.evaluation && !std::isfinite(progress_.evaluation->loss)) {
      throw Error("the trained model's loss is not finite; try a lower optimizer.lr");
    }
    return progress_;
  }

 private:
  void run_epoch() {
    const std::int64_t end = ++progress_.epoch * order_.steps_per_epoch;
    const std::int64_t skipped_before = progress_.skipped_steps;
    progress_.evaluation.reset();
    step_.tally().reset();
    while (progress_.step < end) {
      run_slice(std::min(slice_, end - progress_.step));
      if (options_.on_progress) options_.on_progress(progress_);
    }
    if (const std::int64_t skipped = progress_.skipped_steps - skipped_before; skipped > 0) {
      log(LogLevel::warning,
          fmt::format("epoch {} skipped {} steps that were not finite", progress_.epoch, skipped));
    }
    const std::int64_t every = config_.train.eval_every;
    const bool is_due = end == progress_.steps || (every > 0 && progress_.epoch % every == 0);
    if (evaluator_ && is_due) progress_.evaluation = evaluator_->run();
    progress_.seconds = stopwatch_.seconds();
  }

  void run_slice(std::int64_t steps) {
    const Stopwatch slice;
    executable_.run(steps);
    const Tally::Result result = step_.tally().read();
    const double step_seconds = slice.seconds() / static_cast<double>(steps);
    slice_ = 1 + static_cast<std::int64_t>(slice_seconds / std::max(step_seconds, 1e-6));

    progress_.step += steps;
    progress_.loss = result.loss;
    progress_.accuracy = result.accuracy;
    progress_.learning_rate = step_.updater().rate_at(progress_.step - 1);
    progress_.skipped_steps = step_.updater().skipped_steps();
    progress_.seconds = stopwatch_.seconds();
    if (progress_.step - window_step_ >= skip_window) {
      require_mostly_finite(progress_.skipped_steps - window_skipped_,
                            progress_.step - window_step_);
      window_step_ = progress_.step;
      window_skipped_ = progress_.skipped_steps;
    }
  }

  void require_mostly_finite(std::int64_t skipped, std::int64_t steps) const {
    if (2 * skipped <= steps) return;
    throw Error(fmt::format(
        "training diverged in epoch {}: the loss or a gradient was not finite in {} of the last "
        "{} steps; try a lower optimizer.lr or a longer schedule.warmup",
        progress_.epoch, skipped, steps));
  }

  const Config& config_;
  const TrainOptions& options_;
  BatchOrder order_;
  Progress progress_;
  TrainingStep step_;
  Executable executable_;
  std::optional<Evaluator> evaluator_;
  Stopwatch stopwatch_;
  std::int64_t slice_ = 1;
  /// Where the steps that have not yet been judged begin.
  std::int64_t window_step_ = 0;
  std::int64_t window_skipped_ = 0;
};

}  // namespace

TrainResult train(const Config& config, const TrainOptions& options) {
  const Stopwatch stopwatch;
  const auto note = [&](const char* what) {
    log(LogLevel::debug, fmt::format("{:.3f} s: {}", stopwatch.seconds(), what));
  };
  if (!options.number_out) RunFolder::require_free(options.out);
  // Inflating the files takes about as long as starting CUDA, so the two run side by side.
  auto reading = std::async(std::launch::async, read_data, find_data(config.data.path));
  const Config checked = config.data.has_shape() ? dry_run(config).config : config;
  note("config checked");
  const Device device = start_device(options.device);
  const DType precision =
      within(config, "train", [&] { return precision_on(device, config.train.precision); });
  note("device started");
  DataSet data = reading.get();
  Model model(fit_to_data(checked, data), device, precision);
  note("data read");
  Trainer trainer(model, data, options);
  data = {};
  note("steps compiled");

  std::optional<RunFolder> folder;
  if (!options.out.empty()) folder.emplace(options.out, options.number_out, model.config());
  const Progress progress = trainer.run(folder ? &*folder : nullptr);
  note("trained");
  if (folder) model.save(folder->path() / model_file_name);
  note("done");
  return {std::move(model), progress, progress.evaluation, folder ? folder->path() : ""};
}

}  // namespace wick
