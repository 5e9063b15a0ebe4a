#pragma once

#include <set>
#include <string>

#include "wick/config.h"

namespace wick {

/// What the config's "freeze" holds still.
struct Frozen {
  std::set<std::string> tensors;
  /// Those whose running statistics are among the tensors. They must act as in evaluation.
  std::set<std::string> layers;
};

/// Declares the network's parameters if it needs their names. Throws InputError for a pattern that
/// matches nothing, or only some of a layer's statistics.
Frozen find_frozen(const Config& config, Parameters& parameters);

}  // namespace wick
