#pragma once

#include "train/metrics/breakdown.h"
#include "train/network.h"
#include "wick/model.h"

namespace wick {

/// Compiled once for a split, and run on the model's weights of the moment.
class Evaluator {
 public:
  Evaluator(Model& model, const Split& split);
  Evaluation run();
  const Split& split() const { return split_; }

 private:
  struct Pass {
    Executable executable;
    BatchOrder order;
  };

  void add_pass(Model& model, const BatchOrder& order);

  Split split_;
  DeviceSplit data_;
  Tally tally_;
  Breakdown breakdown_;
  /// The full batches, then what is left over.
  std::vector<Pass> passes_;
};

}  // namespace wick
