#pragma once

#include "train/fold/fold.h"
#include "train/metrics/breakdown.h"
#include "train/network.h"
#include "wick/model.h"

namespace wick {

struct EvaluationBatch {
  std::int64_t size;
  std::size_t bytes_per_image;
};

/// `least` images, or on a GPU a multiple of that for a network too small to keep it busy.
EvaluationBatch evaluation_batch(const Config& config, std::int64_t least, Device device,
                                 DType precision);

/// Compiled once for a split, and run on the model's weights of the moment. Ranks each take
/// a share of the samples, and all get the figures of the whole split.
class Evaluator {
 public:
  Evaluator(Model& model, const Split& split, const Ranks& ranks = {});
  Evaluation run();
  const Split& split() const { return split_; }

 private:
  struct Pass {
    Executable executable;
    BatchOrder order;
  };

  void add_pass(Model& model, const BatchOrder& order);

  Split split_;
  Share share_;
  std::int64_t batch_size_;
  DeviceSplit data_;
  Tally tally_;
  Breakdown breakdown_;
  Folding folding_;
  /// The full batches, then what is left over, in the same arena.
  std::vector<Pass> passes_;
};

}  // namespace wick
