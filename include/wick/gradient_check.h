#pragma once

#include <string>
#include <vector>

#include "wick/executable.h"

namespace wick {

struct GradientCheckOptions {
  /// The furthest that an element is moved each way.
  double step = 1e-2;
  /// Relative to the slope, or to the input's typical slope where that is larger.
  double tolerance = 1e-2;
  /// How many elements of each input are tried.
  int samples = 24;
  std::uint64_t seed = 0;
  CompileOptions compile = {};
};

struct GradientCheck {
  int checked = 0;
  /// Elements with a kink or a jump within a step of them, where differences say nothing.
  int skipped = 0;
  /// One line for each element whose gradient is wrong.
  std::vector<std::string> mismatches;

  bool passed() const { return mismatches.empty() && checked > skipped; }
};

/// Compares `gradients(output, inputs)` with finite differences of a random weighted sum of
/// `output`. The inputs are bound fp32 tensors, and get their values back afterwards. Every run
/// starts from the same clock, so random ops repeat their draws.
GradientCheck check_gradients(Value output, const Values& inputs,
                              const GradientCheckOptions& options = {});

}  // namespace wick
