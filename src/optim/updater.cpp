#include <fnmatch.h>

#include <set>
#include <utility>

#include "optim/averages.h"
#include "optim/guard.h"
#include "wick/optimizer.h"

namespace wick {
namespace {

constexpr const char* skipped_name = "skipped_steps";

void check(const UpdateOptions& options) {
  const auto require = [](bool holds, const char* key, double found, const char* expected) {
    if (holds) return;
    throw OptionError(
        key, '"' + std::string(key) + "\" is " + to_string(found) + ", but must be " + expected);
  };
  const double clip_norm = options.clip_norm.value_or(1);
  const double decay = options.average_decay.value_or(0);
  require(clip_norm > 0, "clip_norm", clip_norm, "above 0");
  require(options.accumulate >= 1, "accumulate", options.accumulate, "at least 1");
  require(decay >= 0 && decay < 1, "average_decay", decay, "at least 0 and below 1");
}

}  // namespace

TensorType verdict_type(const Types& inputs, std::size_t first, std::size_t stride) {
  for (std::size_t i = first; i < inputs.size(); i += stride) {
    require_dtype(inputs[i].dtype, {DType::f32, DType::bf16});
  }
  // Every block of the update adds these up for itself, so there must be few.
  constexpr Index most_parts = 1024;
  return {{std::min(most_parts, count_chunks(sizes_of(inputs, first, stride)))}, DType::f32};
}

Updater::Updater(Configured<OptimizerDefinition> optimizer,
                 const Configured<ScheduleDefinition>& schedule, std::int64_t steps, Device device,
                 UpdateOptions options)
    : optimizer_(std::move(optimizer)),
      options_(std::move(options)),
      share_table_({{steps}, DType::f32}, device),
      state_{{skipped_name, Tensor({{}, DType::i64}, device)}} {
  check(options_);
  const std::int64_t updates = ceil_div<std::int64_t>(steps, options_.accumulate);
  for (std::int64_t step = 0; step < steps; ++step) {
    shares_.push_back(static_cast<float>(
        schedule.definition.factor(step / options_.accumulate, updates, schedule.options)));
  }
  share_table_.assign(shares_);
}

void Updater::append(const Trace& trace, Value loss, const Values& gradients) {
  Graph& graph = trace.graph;
  graph.set_scope("optimizer");
  Value applied;
  UpdateContext all{
      .options = optimizer_.options,
      .clip_norm = options_.clip_norm,
      .state = [&](const std::string& name,
                   const TensorType& type) { return bind_state(graph, name, type); },
      .applied_updates = [&] { return applied = bind_state(graph, "updates", {{}, DType::f32}); }};
  for (std::size_t i = 0; i < trace.trainables.size(); ++i) {
    if (!gradients.at(i)) continue;
    all.parameters.push_back(trace.trainables[i]);
    all.gradients.push_back(gradients[i]);
  }
  const Value own_verdict = options_.accumulate > 1 ? accumulate(trace, all, loss) : Value{};

  Values inspected{trace.clock, graph.bind(share_table_), loss};
  inspected.insert(inspected.end(), all.gradients.begin(), all.gradients.end());
  const Values findings = emit(Inspect{}, inspected);
  all.verdict = findings[0];
  all.rate_share = findings[1];
  update_groups(all);

  Averages running("running_averages", own_verdict ? own_verdict : all.verdict,
                   graph.bind(state_.at(skipped_name)));
  for (const auto& [state, value, momentum, scale] : trace.averages) {
    running.add(state, value, {1 - momentum, momentum * scale});
  }
  running.commit();
  if (options_.average_decay) average_parameters(trace, all);
  if (applied) {
    Averages counter("count_update", all.verdict);
    counter.add(applied, graph.constant(std::vector{1.0F}, applied.type()), {1, 1});
    counter.commit();
  }
  graph.set_scope({});
}

Value Updater::bind_state(Graph& graph, const std::string& name, const TensorType& type) {
  return graph.bind(state_.try_emplace(name, type, graph.device()).first->second);
}

Value Updater::accumulate(const Trace& trace, UpdateContext& all, Value& loss) {
  require_dtype(loss.dtype(), {DType::f32});
  Values inputs{trace.clock, all.state("accumulated_loss", loss.type()), loss, {}};
  for (std::size_t i = 0; i < all.parameters.size(); ++i) {
    const Trainable& parameter = all.parameters[i];
    const Value sum = all.state(parameter.name + ".accumulated_gradient", parameter.master.type());
    inputs.insert(inputs.end(), {std::exchange(all.gradients[i], sum), sum});
  }
  const Values findings = emit(Accumulate({options_.accumulate, std::ssize(shares_)}), inputs);
  loss = findings[1];
  return findings[0];
}

void Updater::update_groups(const UpdateContext& all) const {
  std::vector<bool> taken(all.parameters.size());
  const auto update = [&](const Configured<OptimizerDefinition>& optimizer,
                          const std::vector<std::string>& patterns) {
    UpdateContext group{
        optimizer.options,  {}, {}, all.verdict, all.rate_share, all.clip_norm, all.state,
        all.applied_updates};
    std::set<std::string> unused(patterns.begin(), patterns.end());
    for (std::size_t i = 0; i < taken.size(); ++i) {
      bool matches = false;
      for (const std::string& pattern : patterns) {
        if (taken[i] || fnmatch(pattern.c_str(), all.parameters[i].name.c_str(), 0) != 0) continue;
        matches = true;
        unused.erase(pattern);
      }
      if (!matches) continue;
      taken[i] = true;
      group.parameters.push_back(all.parameters[i]);
      group.gradients.push_back(all.gradients[i]);
    }
    if (!group.parameters.empty()) optimizer.definition.build(group);
    return unused;
  };

  for (const ParameterGroup& group : options_.groups) {
    for (const std::string& pattern : update(group.optimizer, group.patterns)) {
      const std::string example =
          taken.empty() ? "" : "; names are like \"" + all.parameters.back().name + "\"";
      throw InputError("the pattern \"" + pattern +
                       "\" matches no trained parameter outside the groups before it" + example);
    }
  }
  update(optimizer_, {"*"});
}

void Updater::average_parameters(const Trace& trace, const UpdateContext& all) {
  Graph& graph = trace.graph;
  if (!averaged_) {
    averaged_ = std::make_unique<Parameters>(graph.device(), trace.parameters.compute_dtype(), 0);
  }
  const double decay = options_.average_decay.value_or(0);
  Averages averages("average_weights", all.verdict, {}, all.applied_updates());
  for (const Parameter& live : trace.parameters.all()) {
    const auto copy = [&](std::span<float> values) {
      std::ranges::copy(live.values(), values.begin());
    };
    const Parameter& average =
        averaged_->declare({live.name, live.role, live.master.shape(), copy, live.file_shape});
    averages.add(graph.bind(average.master), graph.bind(live.master),
                 {static_cast<float>(decay), static_cast<float>(1 - decay)},
                 average.rounded ? graph.bind(average.rounded) : Value{});
  }
  averages.commit();
}

double Updater::rate_at(std::int64_t step) const {
  return optimizer_.options.number("lr") *
         shares_.at(static_cast<std::size_t>(std::min(step, std::ssize(shares_) - 1)));
}

std::int64_t Updater::skipped_steps() const {
  return state_.at(skipped_name).values<std::int64_t>()[0];
}

}  // namespace wick
