#include "train/step.h"

#include <ranges>
#include <unordered_map>

#include "train/fit.h"
#include "train/frozen.h"
#include "train/shared_step.h"
#include "wick/autograd.h"

namespace wick {
namespace {

std::vector<LayerSummary> summarize(const Config& config, const Values& outputs,
                                    const Trace& trace) {
  std::unordered_map<std::string, std::int64_t> counts;
  for (const auto& [name, value, master] : trace.trainables) {
    counts[name.substr(0, name.rfind('.'))] += master.shape().elements();
  }
  std::vector<LayerSummary> layers;
  for (const auto [layer, output] : std::views::zip(config.layers, outputs)) {
    layers.push_back({layer.name, layer.definition.type, output.shape(), counts[layer.name]});
  }
  return layers;
}

}  // namespace

TrainingStep::TrainingStep(const Config& config, Parameters& parameters, const DeviceSplit& data,
                           const BatchOrder& order, std::int64_t steps, const Ranks& ranks)
    : config_(config),
      parameters_(parameters),
      data_(data),
      order_(order),
      ranks_(ranks),
      tally_(Tally::for_training(parameters.device())),
      updater_(config.optimizer, config.schedule, steps, parameters.device(), config.train.update),
      graph_(graph_for(config.data.size(), 0)) {}

std::unique_ptr<Graph> TrainingStep::graph_for(ImageSize size, std::int64_t first_step,
                                               const BatchOrder& order) {
  const Config& config = config_;
  auto graph = std::make_unique<Graph>(parameters_.device());
  Trace trace(*graph, parameters_);
  const Share share(ranks_, order.batch_size);
  trace.first_sample = share.first;
  if (ranks_ && config.train.sync_batch_norm) trace.synchronized = &share;
  const Batch batch = within(config, "augment", [&] {
    return data_.gather(trace.clock, order, parameters_.compute_dtype(),
                        augmentation_of(config, size));
  });
  const Frozen frozen = find_frozen(config, parameters_);
  const Values outputs = emit_layers(config, trace, batch.images, true, frozen.layers);
  const auto score = [&](Value labels) {
    Scored own = emit_loss(config, outputs.back(), labels);
    if (ranks_ && !own.loss_is_sum) own.loss = share.weigh(own.loss);
    return own;
  };
  Scored scored = score(batch.labels);
  if (batch.share) {
    scored.loss.value = batch.blend(scored.loss.value, score(batch.other_labels).loss.value);
  }
  if (layers_.empty()) layers_ = summarize(config, outputs, trace);
  if (trace.trainables.empty()) throw InputError(config.source + ": model: no layer has weights");
  // Differentiation then stops by itself where nothing below trains.
  std::erase_if(trace.trainables,
                [&](const Trainable& each) { return frozen.tensors.contains(each.name); });
  if (trace.trainables.empty()) {
    throw InputError(config.source + R"(: train: "freeze" leaves nothing to train)");
  }

  Values keep = scored.values();
  for (const StagedAverage& average : trace.averages) keep.push_back(average.value);
  fuse_if_enabled(config, *graph, keep);

  Values weights;
  for (const Trainable& trainable : trace.trainables) weights.push_back(trainable.value);
  Values grads = within(config, "model", [&] { return gradients(scored.loss.value, weights); });
  const std::vector<bool> stopped =
      within(config, "optimizer", [&] { return updater_.frozen_at(first_step, trace); });
  if (first_step == 0 && !std::ranges::contains(stopped, false)) {
    throw InputError(config.source + R"(: optimizer: "freeze_after" leaves nothing to train)");
  }
  for (std::size_t i = 0; i < grads.size(); ++i) grads[i] = stopped[i] ? Value{} : grads[i];
  // The second pass folds the sums of gradients where paths fork.
  keep.append_range(grads);
  fuse_if_enabled(config, *graph, keep);

  if (ranks_) {
    sum_over_ranks(share, trace, scored, grads, tally_);
  } else {
    tally_.append(scored);
  }
  within(config, "optimizer", [&] { updater_.append(trace, scored.loss.value, grads); });
  return graph;
}

MemoryUse TrainingStep::memory(std::size_t arena_bytes) const {
  // The optimizer's state is whatever the step changes in place that is not a parameter.
  std::unordered_map<const void*, std::size_t> state;
  for (const Node* node : graph_->nodes()) {
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      const Value input = node->inputs[i];
      if (input && node->op->writes(i)) state[input.tensor().data()] = input.type().bytes();
    }
  }
  MemoryUse memory{.arena = arena_bytes};
  for (const Parameter& parameter : parameters_.all()) {
    for (const Tensor& tensor : {parameter.master, parameter.rounded}) {
      memory.parameters += tensor.type().bytes();
      state.erase(tensor.data());
    }
  }
  for (const auto& [address, bytes] : state) memory.optimizer += bytes;
  return memory;
}

}  // namespace wick
