#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "wick/model.h"

namespace wick {

/// Throws InputError if the config selects, but the data gives it nothing to select by.
void require_selectable(const Config& config, bool has_validation, bool has_masks);

/// Follows the validation figures, to keep the best weights and to tell when to stop.
class Selection {
 public:
  explicit Selection(const TrainConfig& config) : config_(config) {}

  /// Whether no earlier epoch was as good. If so, it copies the weights that are to be kept.
  bool consider(std::int64_t epoch, const Evaluation& validation, const Parameters& parameters);
  bool is_out_of_patience() const { return config_.patience > 0 && waited_ >= config_.patience; }
  /// Puts back the weights that were kept, if any were, and returns their epoch.
  std::optional<std::int64_t> restore();

 private:
  const TrainConfig& config_;
  /// The chosen figure, then the loss to settle ties, both signed so that more is better.
  std::optional<std::pair<double, double>> best_;
  std::int64_t best_epoch_ = 0;
  std::int64_t waited_ = 0;
  /// On the host, so that a model that just fits on the device can still be kept.
  std::vector<std::pair<Tensor, std::vector<std::byte>>> kept_;
};

}  // namespace wick
