#pragma once

#include <functional>
#include <string>
#include <vector>

#include "train/report/findings.h"
#include "wick/train.h"

namespace wick {

/// The points of the report's charts. Those of training are means over at least 1/200 of the run.
class Curves {
 public:
  Curves(std::int64_t steps, const std::function<double(std::int64_t)>& rate_at);

  void add_steps(const Progress& progress);
  void add_evaluation(std::int64_t step, const Evaluated& evaluated);
  std::string json() const;

 private:
  struct Sums {
    std::int64_t steps = 0;
    double loss = 0;
    double accuracy = 0;
  };

  std::int64_t steps_per_point_;
  std::int64_t step_ = 0;
  std::int64_t epoch_ = 0;
  Sums of_epoch_;
  Sums of_point_;
  std::string split_;
  /// Each point is a JSON list that starts with its step.
  std::vector<std::string> training_;
  std::vector<std::string> evaluations_;
  std::vector<std::string> rates_;
};

}  // namespace wick
