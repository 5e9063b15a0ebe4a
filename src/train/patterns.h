#pragma once

#include <set>
#include <string>

#include "wick/config.h"

namespace wick {

struct Matches {
  std::set<std::string> names;
  /// A sentence for each pattern that matches nothing.
  std::vector<std::string> complaints;
};

/// Finds the `names` that any pattern matches. Complaints call the patterns `key` and the names
/// `what`, as in "tensor of the model".
Matches match(const Patterns& patterns, const std::vector<std::string>& names,
              const std::string& key, const std::string& what);

std::vector<std::string> names_of(const Parameters& parameters);

}  // namespace wick
