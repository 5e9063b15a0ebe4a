#include "optim/guard.h"
#include "wick/optimizer.h"

namespace wick {

Types Inspect::infer(const Types& inputs) const {
  for (const TensorType& type : std::span(inputs).subspan(loss)) {
    require_dtype(type.dtype, {DType::f32, DType::bf16});
  }
  // Every block of the update adds these up for itself, so there must be few.
  constexpr Index most_parts = 1024;
  const Index parts = std::min(most_parts, count_chunks(sizes_of(inputs, loss, 1)));
  return {{{parts}, DType::f32}, {{}, DType::f32}};
}

Updater::Updater(Configured<OptimizerDefinition> optimizer,
                 const Configured<ScheduleDefinition>& schedule, std::int64_t steps, Device device)
    : optimizer_(std::move(optimizer)),
      rate_table_({{steps}, DType::f32}, device),
      skipped_({{}, DType::i64}, device) {
  const double peak = optimizer_.options.number("lr");
  for (std::int64_t step = 0; step < steps; ++step) {
    rates_.push_back(
        static_cast<float>(peak * schedule.definition.factor(step, steps, schedule.options)));
  }
  rate_table_.assign(rates_);
}

void Updater::append(const Trace& trace, Value loss, const Values& gradients) {
  Graph& graph = trace.graph;
  graph.set_scope("optimizer");
  UpdateContext update{.options = optimizer_.options};
  Values inspected{trace.clock, graph.bind(rate_table_), loss};
  for (std::size_t i = 0; i < trace.trainables.size(); ++i) {
    if (!gradients.at(i)) continue;
    update.parameters.push_back(trace.trainables[i]);
    update.gradients.push_back(gradients[i]);
    inspected.push_back(gradients[i]);
  }
  const Values findings = emit(Inspect{}, inspected);
  update.verdict = findings[0];
  update.rate = findings[1];
  update.state = [&](const std::string& name, const TensorType& type) {
    return graph.bind(state_.try_emplace(name, type, graph.device()).first->second);
  };
  optimizer_.definition.build(update);

  CommitAverages commit;
  Values inputs{update.verdict, graph.bind(skipped_)};
  for (const StagedAverage& average : trace.averages) {
    require_dtype(average.state.dtype(), {DType::f32});
    require_type("a staged value", average.value.type(), average.state.type());
    commit.blends.push_back({average.momentum, average.scale});
    inputs.insert(inputs.end(), {average.state, average.value});
  }
  emit(commit, inputs);
  graph.set_scope({});
}

double Updater::rate_at(std::int64_t step) const {
  return rates_.at(static_cast<std::size_t>(std::min(step, std::ssize(rates_) - 1)));
}

std::int64_t Updater::skipped_steps() const { return skipped_.values<std::int64_t>()[0]; }

}  // namespace wick
