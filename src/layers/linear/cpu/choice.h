#pragma once

// The CPU chooses among kernels by arithmetic on their shapes, never by timing them.

#include <algorithm>

#include "wick/kernel.h"

namespace wick::cpu {

struct Candidate {
  std::string name;
  /// Only the order matters. Convolutions guess their time, in multiply-adds at the vectors' full
  /// speed.
  double cost;
  std::function<Kernel()> make;
};

/// The cheapest, unless the caller picks another, as tests do.
inline Kernel choose(const KernelRequest& request, std::vector<Candidate> candidates) {
  std::ranges::iter_swap(candidates.begin(),
                         std::ranges::min_element(candidates, {}, &Candidate::cost));
  const Candidate* chosen = &candidates.front();
  if (request.choose_variant) {
    std::vector<std::string> names;
    for (const Candidate& each : candidates) names.push_back(each.name);
    const auto found =
        std::ranges::find(candidates, request.choose_variant(names), &Candidate::name);
    if (found != candidates.end()) chosen = &*found;
  }
  Kernel kernel = chosen->make();
  if (kernel.variant.empty()) kernel.variant = chosen->name;
  return kernel;
}

}  // namespace wick::cpu
