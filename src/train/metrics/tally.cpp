#include "train/metrics/tally.h"

#include "train/metrics/count.h"

namespace wick {

Types Count::infer(const Types& inputs) const {
  for (const Input input : {loss, divisor}) {
    const TensorType& type = inputs[input];
    require(!type || (type.dtype == DType::f32 && type.shape.elements() == 1), "the loss", type,
            "one fp32 value");
  }
  return {};
}

Kernel Count::cpu(const KernelRequest& request) const {
  require_dtype(request.inputs[scores].dtype, {DType::f32});
  return {[op = *this, shape = request.inputs[scores].shape](const Buffers& b) {
    const CountBody<float> body(op, shape, b);
    if (body.is_skipped()) return;
    body.add_loss();
    for (Index row = 0; row < body.rows; ++row) {
      const int label = body.labels[row];
      if (!body.is_class(label)) continue;
      const int guess = body.guess(row, 0, 1).channel;
      ++body.totals->labels;
      body.totals->correct += guess == label ? 1 : 0;
      if (body.confusion != nullptr) ++body.confusion[Index{label} * body.classes + guess];
    }
  }};
}

Tally::Tally(Device device) : totals_({{sizeof(TallyTotals)}, DType::u8}, device) {}

Tally Tally::for_training(Device device) { return Tally(device); }

Tally Tally::for_evaluation(Device device, std::int64_t classes) {
  constexpr std::int64_t largest_matrix = 4096;
  Tally tally(device);
  tally.clock_ = Tensor({{2}, DType::i64}, device);
  if (classes <= largest_matrix)
    tally.confusion_ = Tensor({{classes, classes}, DType::i64}, device);
  return tally;
}

void Tally::append(const Scored& batch) const {
  Graph& graph = batch.scores.graph();
  Values inputs = batch.values();
  for (const Tensor& tensor : {totals_, confusion_, clock_}) {
    inputs.push_back(tensor ? graph.bind(tensor) : Value{});
  }
  graph.set_scope("metrics");
  emit(Count(batch.loss_is_sum, batch.ignored_label), inputs);
  graph.set_scope({});
}

void Tally::reset() {
  for (Tensor* tensor : {&totals_, &confusion_, &clock_}) {
    if (*tensor) tensor->zero();
  }
}

Tally::Result Tally::read() const {
  TallyTotals totals{};
  totals_.read(std::as_writable_bytes(std::span(&totals, 1)));
  return {totals.weighted_loss / totals.weight,
          static_cast<double>(totals.correct) / static_cast<double>(totals.labels)};
}

std::vector<std::vector<std::int64_t>> Tally::confusion() const {
  std::vector<std::vector<std::int64_t>> rows;
  if (!confusion_) return rows;
  const std::vector<std::int64_t> counts = confusion_.values<std::int64_t>();
  const std::int64_t classes = confusion_.shape()[0];
  for (auto row = counts.begin(); row != counts.end(); row += classes) {
    rows.emplace_back(row, row + classes);
  }
  return rows;
}

}  // namespace wick
