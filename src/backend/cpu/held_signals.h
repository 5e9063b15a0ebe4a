#pragma once

#include <csignal>

namespace wick::cpu {

/// Makes signals wait, on this thread and on its OpenMP team. Up to 3.11, oneDNN's sgemm points the
/// stack at the start of a heap buffer, and a handler would overwrite what lies before that.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

 private:
  sigset_t callers_mask_{};
};

}  // namespace wick::cpu
