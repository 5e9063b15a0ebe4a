#include "train/trainer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "train/agreement.h"
#include "train/checkpoint/resume.h"
#include "train/fit.h"
#include "train/log.h"
#include "train/model_file.h"
#include "train/shared_step.h"

namespace wick {
namespace {

/// The device runs this long between two looks at its metrics.
constexpr double slice_seconds = 0.1;

}  // namespace

Trainer::Trainer(Model& model, const DataSet& data, const TrainOptions& options,
                 const Checkpoint* checkpoint, double seconds)
    : model_(model),
      config_(model.config()),
      options_(options),
      kernels_(checkpoint != nullptr ? checkpoint->state().kernels : KernelChoices{}),
      arriving_(data.train.is_complete() ? std::nullopt : std::optional(data.train)),
      order_(share_of(training_order(config_, data.train.size()), config_, ranks_)),
      progress_{.epochs = config_.train.epochs,
                .steps = config_.train.epochs * order_.steps_per_epoch},
      stepper_(model, upload(data.train, config_, model.parameters().device(), order_.read()),
               order_, progress_.steps, ranks_),
      selection_(config_.train),
      start_{.seconds = seconds} {
  if (data.val) validator_.emplace(model, *data.val, ranks_);
  if (data.test) tester_.emplace(model, *data.test, ranks_);
  if (order_.batch_size < config_.train.batch_size) {
    log(LogLevel::warning, fmt::format("the batch shrinks from {} to the {} training images",
                                       config_.train.batch_size, order_.batch_size));
  }
  log(LogLevel::info,
      fmt::format("training on {} images, {}testing on {}: {} steps of {} in {}", data.train.size(),
                  data.val ? fmt::format("validating on {}, ", data.val->size()) : "",
                  data.test ? data.test->size() : 0, progress_.steps, order_.batch_size,
                  name_of(model.parameters().compute_dtype())));
  if (checkpoint != nullptr) resume(*checkpoint);
}

void Trainer::resume(const Checkpoint& checkpoint) {
  start_ = checkpoint.state();
  const Parameters& parameters = model_.parameters();
  selection_.resume(start_.standing, parameters);
  checkpoint.restore({parameters.all().begin(), parameters.all().end()});
  checkpoint.restore(beside_model(stepper_.state()));
  checkpoint.restore(beside_model(selection_.kept(), "best/"));
  // A run's last step applies what has accumulated, even before its turn.
  if (start_.step == start_.steps && start_.step < progress_.steps)
    stepper_.updater().forget_accumulated();
  stepper_.seek(start_.step);

  finished_epochs_ = start_.finished_epochs;
  skipped_in_finished_ = start_.skipped_steps;
  progress_.step = start_.step;
  progress_.epoch = (start_.step - 1) / order_.steps_per_epoch + 1;
  progress_.seconds = start_.seconds;
  stepper_.read_figures(progress_);
  watch_ = DivergenceWatch(progress_);
  announce_resuming(start_, platform_of(parameters, ranks_), kernels_.choices());
  if (is_finished()) log(LogLevel::info, "the run has no epochs left");
}

TrainResult Trainer::run(RunFolder* folder, std::shared_future<DataPrint> data) try {
  data_print_ = std::move(data);
  try {
    stopwatch_ = {};
    const std::vector<Progress> slices = run_beside_decoding();
    on_leader(ranks_, [&] {
      if (folder != nullptr) open(*folder, slices);
    });
    run_epochs();
    return conclude();
  } catch (const Diverged& failure) {
    const std::optional<std::int64_t> kept = selection_.restore(model_.parameters());
    if (!kept || folder_ == nullptr) throw;
    model_.save(folder_->path() / model_file_name);
    throw Error(fmt::format("{}. The best model until then, of epoch {}, is saved in {}",
                            failure.what(), *kept, folder_->path().string()));
  } catch (const WriteError& failure) {
    throw WriteError(fmt::format("{}. {}", failure.what(), what_is_saved()));
  }
} catch (const std::exception& failure) {
  if (report_) report_->stop(failure.what());
  throw;
}

/// Works on the first epoch, but tells and writes nothing until every file has proved sound.
/// Returns the progress after each slice.
std::vector<Progress> Trainer::run_beside_decoding() {
  std::vector<Progress> slices;
  if (!arriving_) return slices;
  const Split& split = *arriving_;
  while (!split.is_complete() && progress_.step < order_.steps_per_epoch) {
    if (progress_.epoch == finished_epochs_) begin_epoch();
    take_steps(std::min(slice_, order_.steps_per_epoch - progress_.step), false);
    slices.push_back(progress_);
  }
  split.await();
  return slices;
}

void Trainer::open(RunFolder& folder, const std::vector<Progress>& slices) {
  folder_ = &folder;
  folder.begin(config_, std::move(start_.metrics));
  report_.emplace(
      folder.path(), model_, progress_,
      [&](std::int64_t step) { return stepper_.updater().rate_at(step); },
      std::move(start_.curves));
  for (const Progress& progress : slices) report_->add_steps(progress);
  if (!options_.checkpoint_seconds) return;
  checkpoints_.emplace(folder.path() / checkpoint_file_name, model_,
                       beside_model(stepper_.state()));
}

bool Trainer::is_finished() const {
  return finished_epochs_ == progress_.epochs || selection_.is_out_of_patience();
}

void Trainer::run_epochs() {
  while (!is_finished() && !is_stopping_) {
    if (progress_.epoch == finished_epochs_) begin_epoch();
    const std::int64_t left = progress_.epoch * order_.steps_per_epoch - progress_.step;
    if (left > 0) {
      run_slice(std::min(slice_, left));
    } else {
      evaluate_epoch();
      publish_epoch();
    }
  }
  log(LogLevel::debug,
      fmt::format("steps took {:.3f} of {:.3f} s", seconds_in_steps_, stopwatch_.seconds()));
  if (!is_finished()) return;
  DivergenceWatch().check(progress_, stepper_);
  if (progress_.epoch == progress_.epochs) return;
  log(LogLevel::info, fmt::format("stopping early: the last {} validations brought no new best",
                                  config_.train.patience));
}

void Trainer::begin_epoch() {
  ++progress_.epoch;
  progress_.validation.reset();
  progress_.evaluation.reset();
  progress_.is_best = false;
  stepper_.tally().reset();
}

void Trainer::run_slice(std::int64_t steps) {
  const bool saves = checkpoints_ && checkpoints_->has_rested(options_.checkpoint_seconds.value());
  take_steps(steps, saves);
  if (!std::exchange(has_compared_weights_, true))
    require_same_weights(ranks_, model_.parameters());
  if (watch_.is_due(progress_)) watch_.check(progress_, stepper_);
  if (report_) report_->add_steps(progress_);
  if (saves) write_checkpoint();
  notify(options_.on_progress);
}

/// Also sizes the next slice.
void Trainer::take_steps(std::int64_t steps, bool saves) {
  const Stopwatch slice;
  stepper_.run(steps);
  // The host queues the copy while the device still works on the slice.
  if (saves) checkpoints_.value().snapshot();
  progress_.step += steps;
  stepper_.read_figures(progress_);
  seconds_in_steps_ += slice.seconds();
  const double step_seconds = std::max(slice.seconds() / static_cast<double>(steps), 1e-6);
  const double seconds =
      std::min(slice_seconds, options_.checkpoint_seconds.value_or(slice_seconds));
  slice_ = leaders_choice(ranks_, 1 + static_cast<std::int64_t>(seconds / step_seconds));
  progress_.seconds = start_.seconds + stopwatch_.seconds();
}

void Trainer::evaluate_epoch() {
  const std::int64_t every = config_.train.eval_every;
  if (progress_.epoch < progress_.epochs && (every == 0 || progress_.epoch % every != 0)) return;
  if (validator_) {
    const Evaluation& figures = progress_.validation.emplace(validator_->run());
    progress_.is_best = selection_.consider(progress_.epoch, figures, model_.parameters());
  } else if (tester_) {
    progress_.evaluation = tester_->run();
  }
}

void Trainer::publish_epoch() {
  if (const std::int64_t skipped = progress_.skipped_steps - skipped_in_finished_; skipped > 0) {
    log(LogLevel::warning,
        fmt::format("epoch {} skipped {} steps that were not finite", progress_.epoch, skipped));
  }
  ++finished_epochs_;
  skipped_in_finished_ = progress_.skipped_steps;
  progress_.seconds = start_.seconds + stopwatch_.seconds();
  if (folder_ != nullptr) folder_->record(progress_);
  const auto& figures = validator_ ? progress_.validation : progress_.evaluation;
  if (report_) report_->add_epoch(progress_, evaluated(figures, !validator_, progress_.epoch));
  notify(options_.on_epoch);
}

void Trainer::notify(const std::function<void(const Progress&)>& callback) {
  if (callback) callback(progress_);
  is_stopping_ = holds_on_any(ranks_, options_.stop_when && options_.stop_when(progress_));
}

/// Of the snapshot that was just taken.
void Trainer::write_checkpoint() {
  checkpoints_.value().write({.step = progress_.step,
                              .steps = progress_.steps,
                              .finished_epochs = finished_epochs_,
                              .skipped_steps = skipped_in_finished_,
                              .seconds = progress_.seconds,
                              .platform = platform_of(model_.parameters(), ranks_),
                              .data = data_print_.get(),
                              .kernels = kernels_.choices(),
                              .standing = selection_.standing(),
                              .curves = report_.value().curves().points(),
                              .metrics = folder_->metrics()},
                             beside_model(selection_.kept(), "best/"));
}

TrainResult Trainer::conclude() {
  require_same_weights(ranks_, model_.parameters());
  if (checkpoints_ && (progress_.step > start_.step || finished_epochs_ > start_.finished_epochs)) {
    checkpoints_->snapshot();
    write_checkpoint();
  }
  const bool stopped = !is_finished();
  const std::optional<std::int64_t> kept = selection_.restore(model_.parameters());
  const std::int64_t epoch = kept.value_or(progress_.epoch);
  std::optional<Evaluation> figures = tester_ ? progress_.evaluation : progress_.validation;
  if (epoch != progress_.epoch) figures.reset();

  if (stopped) {
    if (checkpoints_) checkpoints_->wait();
    if (report_) report_->stop(fmt::format("Interrupted. {}", what_is_saved()));
  } else {
    std::optional<Evaluator>& evaluator = tester_ ? tester_ : validator_;
    if (evaluator && !figures) figures = evaluator->run();
    if (figures && !std::isfinite(figures->loss)) {
      throw Error("the trained model's loss is not finite; try a lower optimizer.lr");
    }
    if (report_) report_->finish(evaluated(figures, tester_.has_value(), epoch));
    if (folder_ != nullptr) save();
  }
  const std::string split = !figures ? "" : tester_ ? "test" : "val";
  return {
      std::move(model_), progress_, figures, split, epoch, folder_ ? folder_->path() : "", stopped};
}

/// The checkpoint goes first, so that a kill never leaves a model in a run that cannot resume.
void Trainer::save() {
  const std::filesystem::path file = folder_->path() / model_file_name;
  try {
    if (checkpoints_) checkpoints_->wait();
  } catch (const WriteError& failure) {
    // The model is smaller, and matters more.
    model_.save(file);
    throw WriteError(fmt::format("{}. The model is saved in {}", failure.what(), file.string()));
  }
  model_.save(file);
}

std::string Trainer::what_is_saved() {
  std::int64_t step = start_.step;
  if (checkpoints_) step = std::max(step, checkpoints_->stored_step());
  if (step == 0) return "The run has no checkpoint";
  return fmt::format("The checkpoint of step {} is whole, and --resume goes on from it", step);
}

std::optional<Evaluated> Trainer::evaluated(const std::optional<Evaluation>& figures, bool on_test,
                                            std::int64_t epoch) const {
  const std::optional<Evaluator>& evaluator = on_test ? tester_ : validator_;
  if (!figures || !evaluator) return std::nullopt;
  return Evaluated{&*figures, &evaluator->split(), on_test ? "test" : "validation", epoch};
}

}  // namespace wick
