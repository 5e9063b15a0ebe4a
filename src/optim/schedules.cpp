#include "optim/builtin.h"

namespace wick {
namespace {

/// A schedule that rises from zero, then follows `after(share of the remaining steps done,
/// options)`.
template <class After>
ScheduleDefinition with_warmup(Definition definition, After after) {
  definition.options.push_back(
      Option{"warmup", Option::Kind::number, "The share of all steps spent rising from zero."}
          .within(0, 1)
          .by_default(0.0));
  return {std::move(definition),
          [after](std::int64_t step, std::int64_t steps, const Options& options) {
            const double done = static_cast<double>(step) / static_cast<double>(steps);
            const double warmup = options.number("warmup");
            return done < warmup ? done / warmup : after((done - warmup) / (1 - warmup), options);
          }};
}

}  // namespace

void register_schedules(Registry& registry) {
  registry.schedules.add(with_warmup({"constant", "The full rate, after the warm-up."},
                                     [](double, const Options&) { return 1.0; }));
  registry.schedules.add(
      with_warmup({"linear", "Falls in a straight line to zero, after the warm-up."},
                  [](double done, const Options&) { return 1 - done; }));
}

}  // namespace wick
