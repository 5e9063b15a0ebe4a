#pragma once

#include "backend/cuda/totals.cuh"
#include "layers/batch_norm/moments.h"

namespace wick::cuda {

/// Wraps `convolve(buffers, partials)`, which leaves totals for each channel and each of its
/// `blocks`. `partials` is null where the op's moments are not wanted.
template <class Convolve>
Kernel with_moments(const KernelRequest& request, int blocks, Convolve convolve) {
  const Types& outputs = request.outputs;
  if (outputs.size() == 1 || (!outputs[1] && !outputs[2])) {
    return {[=](const Buffers& b) { convolve(b, nullptr); }};
  }
  const Index channels = outputs[0].shape.channels();
  const double per_row = 1 / static_cast<double>(outputs[0].shape.rows());
  const auto run = [=](const Buffers& b) {
    convolve(b, b.scratch<Totals>());
    finish_totals(b, b.scratch<Totals>(), blocks, channels,
                  StoreMoments{b.out<float>(1), b.out<float>(2), per_row});
  };
  return {run, sizeof(Totals) * blocks * channels};
}

}  // namespace wick::cuda
