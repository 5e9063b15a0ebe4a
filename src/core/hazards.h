#pragma once

#include <span>
#include <vector>

#include "core/backend.h"

namespace wick {

struct Access {
  const void* address = nullptr;
  std::size_t bytes = 0;
  bool writes = false;
};

/// Fills in each step's `waits`, so that steps of different lanes that touch the same memory keep
/// their order. Working from addresses covers data flow, in-place writes and reuse alike.
void order_lanes(std::span<Step> steps, const std::vector<std::vector<Access>>& accesses);

}  // namespace wick
