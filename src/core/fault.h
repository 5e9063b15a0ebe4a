#pragma once

#include <atomic>

#include "core/portable.h"

namespace wick {

/// Where kernels report bad data. Each device has one, which the next read-back checks.
struct Fault {
  /// A string literal with a `{}` for the value and one for the limit; null while all is well.
  const char* message = nullptr;
  Index value = 0;
  Index limit = 0;
};

/// Clears the fault and throws it as an InputError, if there is one.
void throw_if_raised(Fault& fault);

/// What a kernel holds in order to report one kind of fault.
struct FaultReporter {
  Fault* fault = nullptr;
  const char* message = nullptr;
  Index limit = 0;

  /// When several threads report, one of their values is kept.
  WICK_INLINE void raise(Index value) const {
#ifdef __CUDA_ARCH__
    *fault = {message, value, limit};
#else
    std::atomic_ref(fault->value).store(value);
    std::atomic_ref(fault->limit).store(limit);
    std::atomic_ref(fault->message).store(message);
#endif
  }
};

}  // namespace wick
