#include "train/selection.h"

#include <cmath>

namespace wick {
namespace {

double figure(const Evaluation& validation, const std::string& select_by) {
  if (select_by == "loss") return -validation.loss;
  if (select_by == "accuracy") return validation.accuracy;
  return validation.mean_iou.value_or(validation.accuracy);
}

}  // namespace

void require_selectable(const Config& config, bool has_validation, bool has_masks) {
  const TrainConfig& train = config.train;
  if (train.selects() && !has_validation) {
    throw InputError(config.source + ": train: \"" +
                     (train.patience > 0 ? "patience" : "keep_best") +
                     R"(" needs a validation split, and never uses the test split; add val/ )"
                     R"(to the data, or hold out a share with "validation": 0.1 in "data")");
  }
  if (train.select_by == "mean_iou" && !has_masks) {
    throw InputError(config.source +
                     R"(: train: "select_by" is "mean_iou", but the data has no masks; use )"
                     R"("accuracy" or "loss")");
  }
}

bool Selection::consider(std::int64_t epoch, const Evaluation& validation,
                         const Parameters& parameters) {
  if (!config_.selects()) return false;
  const std::pair merit(figure(validation, config_.select_by), -validation.loss);
  if (!std::isfinite(validation.loss) || (best_ && merit <= *best_)) {
    ++waited_;
    return false;
  }
  best_ = merit;
  best_epoch_ = epoch;
  waited_ = 0;
  if (!config_.keep_best) return true;
  kept_.clear();
  for (const Parameter& parameter : parameters.all()) {
    for (const Tensor& tensor : {parameter.master, parameter.rounded}) {
      if (tensor) tensor.read(kept_.emplace_back(tensor, tensor.type().bytes()).second);
    }
  }
  return true;
}

std::optional<std::int64_t> Selection::restore() {
  if (kept_.empty()) return std::nullopt;
  for (auto& [tensor, bytes] : kept_) tensor.write(bytes);
  return best_epoch_;
}

}  // namespace wick
