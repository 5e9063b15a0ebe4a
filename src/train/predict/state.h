#pragma once

#include <map>
#include <mutex>

#include "train/predict/inference.h"
#include "wick/predictor.h"

namespace wick {

/// Its functions take any number of images that have been through `prepare`.
struct Predictor::State {
  explicit State(Model loaded);

  std::vector<Guesses> classify(std::span<const Image> images, int top);
  /// At the network's size.
  std::vector<Mask> segment(std::span<const Image> images);
  /// The `top` largest shares, the first of equals first.
  Guesses largest(const std::vector<float>& shares, int top) const;

  Model model;
  bool is_segmenter;
  std::size_t largest_batch;

 private:
  template <class Result>
  std::vector<Result> in_batches(std::span<const Image> images,
                                 std::vector<Result> (Inference::*run)(std::span<const Image>));
  Inference& plan_for(std::size_t images);

  std::mutex device_turn_;
  /// By batch size: powers of two and `largest_batch`, so there are at most seven.
  std::map<std::size_t, Inference> plans_;
};

}  // namespace wick
