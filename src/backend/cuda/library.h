#pragma once

namespace wick::cuda {

/// Loads a shared library, which then stays loaded, and finds a function in it. Linking cuDNN and
/// cuBLASLt instead would slow every start, and stop it where they are not installed.
void* find_function(const char* library, const char* name);

}  // namespace wick::cuda

/// A function that a header declares, looked up on first use.
#define WICK_FROM_LIBRARY(library, function)                                                    \
  ([] {                                                                                         \
    static const auto found =                                                                   \
        reinterpret_cast<decltype(&(function))>(wick::cuda::find_function(library, #function)); \
    return found;                                                                               \
  }())
