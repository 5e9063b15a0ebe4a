#pragma once

#include "train/network.h"
#include "wick/measure.h"

namespace wick {

/// The graph of one whole training step, from forming the batch to the update, with the state
/// that lasts between steps.
class TrainingStep {
 public:
  /// `steps` is the length of the schedule. With ranks, `order` is this one's share.
  TrainingStep(const Config& config, Parameters& parameters, const DeviceSplit& data,
               const BatchOrder& order, std::int64_t steps, const Ranks& ranks = {});

  /// For images of the config's size, from the first step on.
  const Graph& graph() const { return *graph_; }
  /// Another graph over the same state, for the steps from `first_step` on.
  std::unique_ptr<Graph> graph_for(ImageSize size, std::int64_t first_step) {
    return graph_for(size, first_step, order_);
  }
  std::unique_ptr<Graph> graph_for(ImageSize size, std::int64_t first_step,
                                   const BatchOrder& order);
  const Ranks& ranks() const { return ranks_; }
  Tally& tally() { return tally_; }
  Updater& updater() { return updater_; }
  const Updater& updater() const { return updater_; }
  const std::vector<LayerSummary>& layers() const { return layers_; }
  MemoryUse memory(std::size_t arena_bytes) const;

 private:
  const Config& config_;
  Parameters& parameters_;
  DeviceSplit data_;
  BatchOrder order_;
  Ranks ranks_;
  Tally tally_;
  Updater updater_;
  std::vector<LayerSummary> layers_;
  std::unique_ptr<Graph> graph_;
};

}  // namespace wick
