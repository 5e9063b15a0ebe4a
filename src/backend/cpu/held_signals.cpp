#include "backend/cpu/held_signals.h"

#include <optional>
#include <utility>

namespace wick::cpu {
namespace {

/// Empty in a thread that OpenMP starts while signals are held.
thread_local std::optional<sigset_t> earlier_mask;

}  // namespace

HeldSignals::HeldSignals() {
  sigset_t all;
  sigfillset(&all);
#pragma omp parallel
  pthread_sigmask(SIG_BLOCK, &all, &earlier_mask.emplace());
  callers_mask_ = earlier_mask.value();
}

HeldSignals::~HeldSignals() {
#pragma omp parallel
  {
    const sigset_t mask = std::exchange(earlier_mask, std::nullopt).value_or(callers_mask_);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  }
}

}  // namespace wick::cpu
