#include "train/report/curves.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/portable.h"
#include "train/json_output.h"

namespace wick {
namespace {

constexpr std::int64_t points = 200;

std::string point(std::int64_t step, std::initializer_list<double> values) {
  std::string text = "[" + std::to_string(step);
  for (const double value : values) text += "," + json_number(value);
  return text + "]";
}

}  // namespace

Curves::Curves(std::int64_t steps, const std::function<double(std::int64_t)>& rate_at)
    : steps_per_point_(ceil_div(steps, points)) {
  for (std::int64_t step = 0; step < steps - 1; step += steps_per_point_) {
    rates_.push_back(point(step + 1, {rate_at(step)}));
  }
  rates_.push_back(point(steps, {rate_at(steps - 1)}));
}

void Curves::add_steps(const Progress& progress) {
  if (std::exchange(epoch_, progress.epoch) != progress.epoch) of_epoch_ = {};
  const std::int64_t taken = progress.step - std::exchange(step_, progress.step);
  if (!std::isfinite(progress.loss + progress.accuracy)) return;
  // Progress has the epoch's means so far, so the new steps are what its sums grew by.
  const auto steps = static_cast<double>(of_epoch_.steps + taken);
  const Sums now{of_epoch_.steps + taken, progress.loss * steps, progress.accuracy * steps};
  of_point_.steps += taken;
  of_point_.loss += now.loss - of_epoch_.loss;
  of_point_.accuracy += now.accuracy - of_epoch_.accuracy;
  of_epoch_ = now;
  if (of_point_.steps < steps_per_point_ && step_ < progress.steps) return;
  const auto count = static_cast<double>(of_point_.steps);
  training_.push_back(
      point(step_, {of_point_.loss / count, std::clamp(of_point_.accuracy / count, 0.0, 1.0)}));
  of_point_ = {};
}

void Curves::add_evaluation(std::int64_t step, const Evaluated& evaluated) {
  const Evaluation& figures = *evaluated.figures;
  split_ = evaluated.split_name;
  evaluations_.push_back(
      point(step, {figures.loss, figures.accuracy, figures.mean_iou.value_or(NAN)}));
}

std::string Curves::json() const {
  return fmt::format(R"({{"split":"{}","training":[{}],"evaluations":[{}],"rates":[{}]}})", split_,
                     fmt::join(training_, ","), fmt::join(evaluations_, ","),
                     fmt::join(rates_, ","));
}

}  // namespace wick
