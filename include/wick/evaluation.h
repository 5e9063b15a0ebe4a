#pragma once

// What a model gets right and wrong on one split. A "label" is that of an image or, for masks, of
// a pixel. Labels that the loss ignores count nowhere.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wick {

/// Each ratio is from 0 to 1, and empty where it would be 0/0 or the class is the ignored one.
struct ClassScore {
  std::string name;
  /// How many labels are this class, how many were predicted to be, and how many are both.
  std::int64_t labels = 0;
  std::int64_t predicted = 0;
  std::int64_t correct = 0;
  std::optional<double> precision = {};
  std::optional<double> recall = {};
  std::optional<double> iou = {};
};

/// One cell of the confusion matrix.
struct Confusion {
  std::int32_t truth = 0;
  std::int32_t guess = 0;
  std::int64_t count = 0;

  bool operator==(const Confusion&) const = default;
};

struct Mistake {
  /// Its place in the split, from 0.
  std::int64_t sample = 0;
  /// The true and the predicted class; -1 for masks.
  std::int32_t truth = -1;
  std::int32_t guess = -1;
  /// The probability given to the guess or, for masks, the share of wrong pixels.
  double severity = 0;
};

struct Evaluation {
  static constexpr std::size_t most_mistakes = 24;

  /// From 0 to 1.
  double accuracy = 0;
  double loss = 0;
  /// Images.
  std::int64_t samples = 0;
  bool of_masks = false;
  /// The share of images whose class is among the five best scores. Not for masks.
  std::optional<double> top5_accuracy = {};
  /// Over the classes that have an IoU. Only for masks.
  std::optional<double> mean_iou = {};
  std::vector<ClassScore> classes = {};
  /// The cells that are not zero, row by row. Empty for masks of more than 1,024 classes.
  std::vector<Confusion> confusion = {};
  /// The most severe first.
  std::vector<Mistake> mistakes = {};
};

std::string to_json(const Evaluation& evaluation);

}  // namespace wick
