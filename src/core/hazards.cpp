#include "core/hazards.h"

#include <algorithm>
#include <cstdint>

namespace wick {
namespace {

bool conflict(const std::vector<Access>& first, const std::vector<Access>& second) {
  for (const Access& a : first) {
    for (const Access& b : second) {
      const auto a_start = reinterpret_cast<std::uintptr_t>(a.address);
      const auto b_start = reinterpret_cast<std::uintptr_t>(b.address);
      const bool overlap =
          std::max(a_start, b_start) < std::min(a_start + a.bytes, b_start + b.bytes);
      if (overlap && (a.writes || b.writes)) return true;
    }
  }
  return false;
}

}  // namespace

void order_lanes(std::span<Step> steps, const std::vector<std::vector<Access>>& accesses) {
  std::size_t lanes = 0;
  for (const Step& step : steps) lanes = std::max(lanes, step.lane + 1);
  std::vector<std::vector<std::size_t>> issued(lanes);
  // joined[a][b]: how many of lane b's steps lane a has already waited for.
  std::vector joined(lanes, std::vector<std::size_t>(lanes));

  for (std::size_t index = 0; index < steps.size(); ++index) {
    const std::size_t lane = steps[index].lane;
    for (std::size_t other = 0; other < lanes; ++other) {
      if (other == lane) continue;
      for (std::size_t count = issued[other].size(); count > joined[lane][other]; --count) {
        const std::size_t earlier = issued[other][count - 1];
        if (!conflict(accesses[index], accesses[earlier])) continue;
        steps[index].waits.push_back(earlier);
        joined[lane][other] = count;
      }
    }
    issued[lane].push_back(index);
  }
}

}  // namespace wick
