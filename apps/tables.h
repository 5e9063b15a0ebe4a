#pragma once

// Each command's result, for people.

#include <string>

#include "wick/measure.h"
#include "wick/predictor.h"
#include "wick/train.h"

namespace wick::cli {

/// One line.
std::string summary_of(const Evaluation& evaluation);
std::string to_text(const Evaluation& evaluation);
std::string to_text(const FilePrediction& prediction);
std::string to_text(const TrainResult& result);
std::string to_text(const CheckReport& report);
std::string to_text(const BenchReport& report);

}  // namespace wick::cli
