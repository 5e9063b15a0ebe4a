#include "train/stepper.h"

#include <fmt/format.h>

#include <cmath>

#include "train/agreement.h"
#include "train/fit.h"
#include "train/log.h"
#include "train/probe.h"
#include "wick/out_of_memory.h"

namespace wick {
namespace {

/// An average that ends with more than this share of its start is worth a warning.
constexpr double stale_share = 0.1;
constexpr std::int64_t batches_diagnosed = 16;

}  // namespace

Stepper::Stepper(Model& model, DeviceSplit data, const BatchOrder& order, std::int64_t steps,
                 const Ranks& ranks)
    : config_(model.config()),
      trained_(model.parameters()),
      order_(order),
      steps_(steps),
      data_(std::move(data)),
      step_(config_, trained_, data_, order_, steps, ranks) {
  compile_alike(ranks, [&] { stages_.emplace(config_, step_, order_, steps); });
  expose_averages(model);
}

/// Makes the updater's averages the model's own tensors, so that evaluating and saving need no
/// copy.
void Stepper::expose_averages(Model& model) {
  const Parameters* averages = updater().averaged();
  if (averages == nullptr) return;
  for (const Parameter& average : averages->all()) *model.parameters().find(average.name) = average;

  const UpdateOptions& update = config_.train.update;
  const double updates = std::ceil(static_cast<double>(steps_) / update.accumulate);
  const double start = std::pow(update.average_decay.value_or(0), updates - 1);
  if (start <= stale_share) return;
  log(LogLevel::warning,
      fmt::format(
          "after all {} updates, {:.0f}% of the weights' average will still be their start; "
          "lower train.average_decay",
          updates, 100 * start));
}

void Stepper::require_alive() const {
  if (!stages_) throw Error("training has diverged, and cannot go on");
}

void Stepper::run(std::int64_t steps) {
  require_alive();
  stages_.value().run(data_, trained_.clock(), taken_, steps);
  taken_ += steps;
}

void Stepper::run_on(const Split& batch) {
  require_alive();
  data_.overwrite(batch);
  if (batch.size() == order_.batch_size) return run(1);
  if (!short_stages_ || short_stages_->order().batch_size != batch.size()) {
    short_stages_.emplace(config_, step_, BatchOrder{.batch_size = batch.size()}, steps_);
  }
  short_stages_->run(data_, trained_.clock(), taken_++, 1);
}

void Stepper::seek(std::int64_t step) {
  taken_ = step;
  Tensor(trained_.clock()).write(std::as_bytes(std::span(&taken_, 1)));
}

void Stepper::read_figures(Progress& progress) {
  const Tally::Result result = tally().read();
  progress.loss = result.loss;
  progress.accuracy = result.accuracy;
  progress.learning_rate = updater().rate_at(taken_ - 1);
  progress.skipped_steps = updater().skipped_steps();
}

std::vector<Parameter> Stepper::state() {
  std::vector<Parameter> tensors{{.name = "tally", .master = tally().totals()}};
  for (const auto& [name, tensor] : updater().state()) {
    tensors.push_back({.name = "optimizer/" + name, .master = tensor});
  }
  if (updater().averaged() == nullptr) return tensors;
  for (const Parameter& parameter : trained_.all()) {
    tensors.emplace_back(parameter).name.insert(0, "trained/");
  }
  return tensors;
}

std::string Stepper::diagnose() {
  stages_.reset();
  short_stages_.reset();
  const std::int64_t last = taken_ - 1;
  const ImageSize size = epoch_size(config_, last / order_.steps_per_epoch);
  // Unfused, each op is one layer's; but that takes more memory than training did.
  for (const bool fuse : {false, true}) {
    config_.train.fuse = fuse;
    try {
      Probe probe(*step_.graph_for(size, last), config_);
      for (std::int64_t step = last; step >= 0 && step > last - batches_diagnosed; --step) {
        seek(step);
        data_.run(probe.executable(), order_, trained_.clock(), 1);
        if (std::string finding = probe.finding(step_.ranks()); !finding.empty()) return finding;
      }
      break;
    } catch (const OutOfMemory& shortage) {
      log(LogLevel::debug, shortage.what());
    }
  }
  return {};
}

}  // namespace wick
