#include <fmt/format.h>

#include "ranks/communicator.h"
#include "train/agreement.h"
#include "train/checkpoint/resume.h"
#include "train/fit.h"
#include "train/log.h"
#include "train/memory_advice.h"
#include "train/model_file.h"
#include "train/starting_weights.h"
#include "train/trainer.h"
#include "train/whitening.h"

namespace wick {
namespace {

/// Takes a config to its first step, or to the one after its checkpoint.
class Launch {
 public:
  /// Throws InputError for what shows without the data.
  Launch(const Config& config, const TrainOptions& options) : config_(config), options_(options) {
    if (options.resume && options.out.empty()) throw InputError("resuming needs a run folder");
    if (!(options.checkpoint_seconds.value_or(0) >= 0)) {
      throw InputError("the pause between checkpoints must be at least 0 seconds");
    }
    std::string checkpoint_file;
    on_leader(ranks_, [&] {
      if (options.out.empty()) return;
      checkpoint_file = folder_.emplace(options).checkpoint().value_or("");
    });
    checkpoint_file = text_of(ranks_, checkpoint_file);
    if (!checkpoint_file.empty()) {
      checkpoint_ = std::make_unique<Checkpoint>(checkpoint_file, ranks_);
    } else {
      weights_ = std::make_unique<StartingWeights>(config);
    }
  }

  /// A run of no epochs turns the starting weights into a model.
  TrainResult convert() {
    if (!config_.data.has_shape()) {
      throw InputError(config_.source + R"(: data: a run of 0 epochs reads no data, so it needs )"
                                        R"("size" and "channels")");
    }
    if (options_.resume) throw InputError(config_.source + ": a run of 0 epochs cannot resume");
    const Device device = start_device(options_.device, ranks_);
    TrainResult result{Model(dry_run(config_).config, device, training_precision(config_, device))};
    weights_->assign_to(result.model.parameters());
    on_leader(ranks_, [&] {
      if (!folder_) return;
      folder_->begin(result.model.config());
      result.folder = folder_->path();
      result.model.save(result.folder / model_file_name);
    });
    return result;
  }

  // Inflating IDX files takes about as long as starting CUDA, so the two run side by side.
  TrainResult train(Loading&& loading) {
    note("config checked");
    const Device device = start_device(options_.device, ranks_);
    const DType precision = training_precision(config_, device);
    note("device started");
    // One GPU trains while the cores decode. Ranks compare their data first.
    LoadedData loaded =
        device.is_cuda() && ranks_.count() == 1 ? loading.get_early() : loading.get();
    require_selectable(config_, loaded.data.val.has_value(), loaded.data.train.has_masks);
    const MemoryAdvice advice(loaded.config, loaded.data, device, precision, ranks_.count());
    try {
      return run(Model(std::move(loaded.config), device, precision), std::move(loaded.data));
    } catch (const OutOfMemory& shortage) {
      advice.explain(shortage);
    }
  }

 private:
  TrainResult run(Model model, DataSet data) {
    std::shared_future<DataPrint> print;
    if (ranks_.count() > 1 || (folder_ && (options_.checkpoint_seconds || checkpoint_))) {
      print = start_printing(data);
    }
    require_same_task(ranks_, model.config(), print);
    on_leader(ranks_, [&] {
      if (!folder_ || !options_.resume) return;
      require_same_run(*folder_, checkpoint_.get(), model.config(), print);
    });
    const Stopwatch whitening;
    if (!checkpoint_) whiten(model.config(), data.train, model.parameters());
    const double seconds = whitening.seconds();
    if (weights_) weights_->assign_to(model.parameters());
    weights_.reset();
    note("data read");
    Trainer trainer(model, data, options_, checkpoint_.get(), seconds);
    data = {};
    checkpoint_.reset();
    note("steps compiled");
    TrainResult result = trainer.run(folder_ ? &*folder_ : nullptr, print);
    // No rank returns before the model is on the disk.
    on_leader(ranks_, [&] { note("done"); });
    return result;
  }

  void note(const char* what) const {
    log(LogLevel::debug, fmt::format("{:.3f} s: {}", stopwatch_.seconds(), what));
  }

  const Config& config_;
  const TrainOptions& options_;
  const Ranks& ranks_ = options_.ranks;
  Stopwatch stopwatch_;
  /// Only rank 0 has it.
  std::optional<RunFolder> folder_;
  /// The run starts from one of these two.
  std::unique_ptr<Checkpoint> checkpoint_;
  std::unique_ptr<StartingWeights> weights_;
};

}  // namespace

TrainResult train(const Config& config, const TrainOptions& options) {
  Launch launch(config, options);
  return config.train.epochs == 0 ? launch.convert() : launch.train(Loading(config));
}

TrainResult train_on(const TrainingData& data, const Config& config, const TrainOptions& options) {
  Launch launch(config, options);
  return config.train.epochs == 0 ? launch.convert() : launch.train(Loading(config, data));
}

}  // namespace wick
