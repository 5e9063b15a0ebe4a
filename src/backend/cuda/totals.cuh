#pragma once

#include "backend/cuda/launch.cuh"
#include "backend/vector.h"

namespace wick::cuda {

/// Adds up each channel's partial totals, one warp to a channel, in a fixed order. A second launch
/// costs less than a fence and a counter in the first, and leaves nothing to reset.
template <class Finish>
struct FinishTotals : KernelTraits {
  static constexpr int max_threads = 128;
  static constexpr int warps = max_threads / warp_size;

  /// [channel][part]
  const Totals* partials;
  int parts;
  Index channels;
  Finish finish;

  __device__ void operator()() const {
    const Index channel = Index{blockIdx.x} * warps + threadIdx.x / warp_size;
    if (channel >= channels) return;
    const int lane = threadIdx.x % warp_size;
    constexpr int batch = 8;
    Totals totals;
    for (int first = lane; first < parts; first += batch * warp_size) {
      Totals loaded[batch];
      each<batch>([&](int i) {
        const int part = first + i * warp_size;
        if (part < parts) loaded[i] = partials[channel * parts + part];
      });
      each<batch>([&](int i) { totals += loaded[i]; });
    }
    totals = {warp_sum(totals.first), warp_sum(totals.second)};
    if (lane == 0) finish(channel, totals);
  }
};

template <class Finish>
void finish_totals(const Buffers& buffers, const Totals* partials, int parts, Index channels,
                   const Finish& finish) {
  using Functor = FinishTotals<Finish>;
  const auto blocks = static_cast<unsigned>(ceil_div<Index>(channels, Functor::warps));
  launch(buffers, {blocks, Functor::max_threads}, Functor{{}, partials, parts, channels, finish});
}

}  // namespace wick::cuda
