#include "core/thread_limit.h"

#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "core/control_groups.h"

namespace wick {

int usable_threads() {
  constexpr int unlimited = std::numeric_limits<int>::max();
  static const int most =
      std::getenv("OMP_NUM_THREADS") != nullptr ? unlimited : cpu_quota().value_or(unlimited);
  return std::min(omp_get_max_threads(), most);
}

ThreadLimit::ThreadLimit(int threads) : before_(omp_get_max_threads()) {
  if (threads != before_) omp_set_num_threads(threads);
}

ThreadLimit::~ThreadLimit() {
  if (omp_get_max_threads() != before_) omp_set_num_threads(before_);
}

}  // namespace wick
