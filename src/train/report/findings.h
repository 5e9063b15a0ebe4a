#pragma once

#include <string>

#include "io/data/split.h"
#include "wick/model.h"

namespace wick {

/// An evaluation, with what it was measured on.
struct Evaluated {
  const Evaluation* figures;
  const Split* split;
  /// "validation" or "test".
  std::string split_name;
  /// The one after which the model had these weights.
  std::int64_t epoch;
};

/// The report's JSON of an evaluation, pictures included. A segmenter runs again for its masks.
std::string findings_of(const Evaluated& evaluated, Model& model);

}  // namespace wick
