#include "train/evaluator.h"

#include <algorithm>

#include "core/shapes_only.h"
#include "train/data/load.h"
#include "train/fit.h"

namespace wick {
namespace {

std::size_t bytes_per_image(const Config& config, DType precision) {
  Parameters parameters(shapes_only, precision, 0);
  Graph graph(shapes_only);
  Trace trace(graph, parameters);
  const Tensor image({config.data.batch_shape(1), precision}, shapes_only);
  const Value output = emit_inference(config, trace, graph.bind(image));
  fuse_if_enabled(config, graph, {output});
  return estimate_cost(graph, {output}).arena_bytes + image.type().bytes() + output.type().bytes();
}

}  // namespace

EvaluationBatch evaluation_batch(const Config& config, std::int64_t least, Device device,
                                 DType precision) {
  constexpr std::size_t small = 256 << 20;
  constexpr std::size_t most_times = 16;
  const std::size_t bytes = bytes_per_image(config, precision);
  const auto times = std::clamp<std::size_t>(small / bytes / least, 1, most_times);
  return {least * static_cast<std::int64_t>(device.is_cuda() ? times : 1), bytes};
}

Evaluator::Evaluator(Model& model, const Split& split, const Ranks& ranks)
    : split_(split),
      // Where there is not a sample for each rank, each takes them all by itself.
      share_(split.size() < ranks.count() ? Ranks() : ranks, split.size()),
      batch_size_(
          evaluation_batch(model.config(),
                           ceil_div<std::int64_t>(model.config().train.batch_size, ranks.count()),
                           model.parameters().device(), model.parameters().compute_dtype())
              .size),
      data_(upload(split, model.config(), model.parameters().device(), batch_size_)),
      tally_(Tally::for_evaluation(model.parameters().device())),
      breakdown_(share_, batch_size_, model.config()),
      folding_(model.parameters(), Folding::Weights::changing) {
  const std::int64_t full = share_.size / batch_size_;
  const std::int64_t rest = share_.size % batch_size_;
  if (full > 0)
    add_pass(model, {.batch_size = batch_size_, .steps_per_epoch = full, .first = share_.first});
  if (rest > 0) add_pass(model, {.batch_size = rest, .first = share_.first + full * batch_size_});
}

void Evaluator::add_pass(Model& model, const BatchOrder& order) {
  const Config& config = model.config();
  Parameters& parameters = model.parameters();
  Graph graph(parameters.device());
  Trace trace(graph, parameters);
  const Batch batch = data_.gather(graph.bind(tally_.clock()), order, parameters.compute_dtype());
  const Scored scored =
      emit_loss(config, emit_inference(config, trace, batch.images), batch.labels);
  folding_.apply(config, scored.values());
  breakdown_.append(scored, tally_.clock());
  tally_.append(scored);
  const Executable* partner = passes_.empty() ? nullptr : &passes_[0].executable;
  passes_.push_back({Executable(graph, {}, config.train.compile, partner), order});
}

Evaluation Evaluator::run() {
  folding_.refresh();
  tally_.reset();
  breakdown_.reset();
  for (Pass& pass : passes_) {
    data_.run(pass.executable, pass.order, tally_.clock(), pass.order.steps_per_epoch);
  }
  return breakdown_.read(tally_.read(share_.ranks).loss);
}

Evaluation evaluate(Model& model, const std::filesystem::path& data) {
  return Evaluator(model, load_evaluation_split(model.config(), data)).run();
}

Evaluation evaluate(Model& model, const Samples& samples) {
  return Evaluator(model, load_evaluation_split(model.config(), samples)).run();
}

}  // namespace wick
