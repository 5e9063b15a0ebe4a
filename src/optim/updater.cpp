#include <fnmatch.h>

#include <cmath>
#include <utility>

#include "optim/averages.h"
#include "optim/guard.h"
#include "wick/optimizer.h"

namespace wick {
namespace {

constexpr const char* skipped_name = "skipped_steps";
constexpr const char* loss_sum_name = "accumulated_loss";
constexpr const char* gradient_sum_suffix = ".accumulated_gradient";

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
  for (const ParameterGroup& group : options.groups) {
    require(group.freeze_after >= 0 && group.freeze_after <= 1, "freeze_after", group.freeze_after,
            "from 0 to 1");
  }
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
      steps_(steps),
      state_{{skipped_name, Tensor({{}, DType::i64}, device)}} {
  check(options_);
  const Rates main = tabulate(schedule, 1, device);
  for (const ParameterGroup& group : options_.groups) {
    const bool is_own = group.schedule || group.freeze_after < 1;
    rates_.push_back(
        is_own ? tabulate(group.schedule.value_or(schedule), group.freeze_after, device) : main);
  }
  rates_.push_back(main);
  shares_ = main.table.values();
}

Updater::Rates Updater::tabulate(const Configured<ScheduleDefinition>& schedule,
                                 double freeze_after, Device device) const {
  const int period = options_.accumulate;
  // Whether a group trains at all, and so has state, must not depend on the run's length.
  const std::int64_t updates = std::max(
      freeze_after > 0 ? 1LL : 0LL,
      std::llround(freeze_after * static_cast<double>(ceil_div<std::int64_t>(steps_, period))));
  const std::int64_t end = std::min(steps_, updates * period);
  std::vector<float> shares(static_cast<std::size_t>(steps_));
  for (std::int64_t step = 0; step < end; ++step) {
    shares[step] =
        static_cast<float>(schedule.definition.factor(step / period, updates, schedule.options));
  }
  return {Tensor::from(shares, {{steps_}, DType::f32}, device),
          end < steps_ ? end : std::numeric_limits<std::int64_t>::max()};
}

std::set<std::int64_t> Updater::freezing_steps() const {
  std::set<std::int64_t> steps;
  for (const Rates& rates : rates_) {
    if (rates.frozen_from < steps_) steps.insert(rates.frozen_from);
  }
  return steps;
}

std::vector<bool> Updater::frozen_at(std::int64_t step, const Trace& trace) const {
  std::vector<bool> frozen;
  for (const std::size_t group : find_groups(trace))
    frozen.push_back(rates_[group].frozen_from <= step);
  return frozen;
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
  std::vector<std::size_t> groups;
  const std::vector<std::size_t> group_of = find_groups(trace);
  for (std::size_t i = 0; i < trace.trainables.size(); ++i) {
    if (!gradients.at(i)) continue;
    all.parameters.push_back(trace.trainables[i]);
    all.gradients.push_back(gradients[i]);
    groups.push_back(group_of[i]);
  }
  const Value own_verdict = options_.accumulate > 1 ? accumulate(trace, all, loss) : Value{};

  // A group's own table is read before the guard advances the clock.
  const Tensor& main_table = rates_.back().table;
  Values rate_shares;
  for (const Rates& rates : rates_) {
    const bool is_own = rates.table.data() != main_table.data();
    rate_shares.push_back(
        is_own ? emit(Inspect(false), {trace.clock, graph.bind(rates.table), loss})[1] : Value{});
  }
  Values inspected{trace.clock, graph.bind(main_table), loss};
  inspected.append_range(all.gradients);
  const Values findings = emit(Inspect(true), inspected);
  all.verdict = findings[0];
  all.rate_share = findings[1];
  update_groups(all, groups, rate_shares);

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
  Values inputs{trace.clock, all.state(loss_sum_name, loss.type()), loss, {}};
  for (std::size_t i = 0; i < all.parameters.size(); ++i) {
    const Trainable& parameter = all.parameters[i];
    const Value sum = all.state(parameter.name + gradient_sum_suffix, parameter.master.type());
    inputs.insert(inputs.end(), {std::exchange(all.gradients[i], sum), sum});
  }
  const Values findings = emit(Accumulate({options_.accumulate, steps_}), inputs);
  loss = findings[1];
  return findings[0];
}

void Updater::forget_accumulated() {
  for (auto& [name, tensor] : state_) {
    if (name == loss_sum_name || name.ends_with(gradient_sum_suffix)) tensor.zero();
  }
}

std::vector<std::size_t> Updater::find_groups(const Trace& trace) const {
  const std::size_t main = options_.groups.size();
  std::vector<std::size_t> group_of(trace.trainables.size(), main);
  for (std::size_t group = 0; group < main; ++group) {
    for (const std::string& pattern : options_.groups[group].patterns) {
      bool is_used = false;
      std::string example;
      for (std::size_t i = 0; i < group_of.size(); ++i) {
        const std::string& name = trace.trainables[i].name;
        example = "; names are like \"" + name + '"';
        if (group_of[i] < group || fnmatch(pattern.c_str(), name.c_str(), 0) != 0) continue;
        group_of[i] = group;
        is_used = true;
      }
      if (is_used) continue;
      throw InputError("the pattern \"" + pattern +
                       "\" matches no trained parameter outside the groups before it" + example);
    }
  }
  return group_of;
}

void Updater::update_groups(const UpdateContext& all, const std::vector<std::size_t>& groups,
                            const Values& rate_shares) const {
  for (std::size_t group = 0; group < rates_.size(); ++group) {
    const auto& [definition, options] =
        group < options_.groups.size() ? options_.groups[group].optimizer : optimizer_;
    UpdateContext own{.options = options,
                      .verdict = all.verdict,
                      .rate_share = rate_shares[group] ? rate_shares[group] : all.rate_share,
                      .clip_norm = all.clip_norm,
                      .state = all.state,
                      .applied_updates = all.applied_updates};
    for (std::size_t i = 0; i < groups.size(); ++i) {
      if (groups[i] != group) continue;
      own.parameters.push_back(all.parameters[i]);
      own.gradients.push_back(all.gradients[i]);
    }
    if (!own.parameters.empty()) definition.build(own);
  }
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
