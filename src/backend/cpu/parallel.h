#pragma once

#include <functional>

#include "core/portable.h"

namespace wick::cpu {

/// Splits 0..count into one range for each thread, using fewer threads for small jobs. `cost` is
/// the rough number of elements behind each item.
void split_among_threads(Index count, Index cost, const std::function<void(Index, Index)>& task);

inline bool has_avx2() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

inline bool has_avx512() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512bw");
#else
  return false;
#endif
}

// Left to themselves, compilers keep to half of AVX-512's width.
#if !defined(__x86_64__)
#define WICK_AVX512
#elif defined(__clang__)
#define WICK_AVX512 [[gnu::target("avx512vl,avx512dq,avx512bw,fma"), clang::min_vector_width(512)]]
#else
#define WICK_AVX512 [[gnu::target("avx512vl,avx512dq,avx512bw,fma,prefer-vector-width=512")]]
#endif

#ifdef __x86_64__
// Flattening compiles the whole task for the wider instructions, whatever the build's flags.
template <class Task>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_with_avx2(const Task& task, Index begin,
                                                             Index end) {
  task(begin, end);
}
#endif

/// Runs `task(begin, end)` on all threads, in vector instructions chosen at run time.
template <class Task>
void parallel_for(Index count, Index cost, const Task& task) {
  split_among_threads(count, cost, [&](Index begin, Index end) {
#ifdef __x86_64__
    if (has_avx2()) return run_with_avx2(task, begin, end);
#endif
    task(begin, end);
  });
}

template <class Task>
WICK_AVX512 [[gnu::flatten]] void run_with_avx512(const Task& task, Index begin, Index end) {
  task(begin, end);
}

/// Only where `has_avx512()`.
template <class Task>
void parallel_for_avx512(Index count, Index cost, const Task& task) {
  split_among_threads(count, cost,
                      [&](Index begin, Index end) { run_with_avx512(task, begin, end); });
}

}  // namespace wick::cpu
