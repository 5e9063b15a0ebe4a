#pragma once

#include "backend/builtin_op.h"
#include "backend/vector.h"

namespace wick {

/// x -> each channel's mean and biased variance. The chain that uses them carries their gradient.
struct ChannelMoments final : BuiltinOp<ChannelMoments> {
  std::string name() const override { return "moments"; }
  Types infer(const Types& inputs) const override {
    return {2, {{inputs[0].shape.channels()}, DType::f32}};
  }
  Values gradient(const Backward& /*backward*/) const override { return {}; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;
};

/// Kernels sum `x - origin` and its square in fp32, with one of the values as the origin, so that
/// a large mean costs no precision.
template <int V>
WICK_INLINE void add_shifted(Sums<V>& sums, const Vec<V>& values, const Vec<V>& origin) {
  each<V>([&](int i) {
    const float shifted = values[i] - origin[i];
    sums.first[i] += shifted;
    sums.second[i] += shifted * shifted;
  });
}

/// The sums of x and its square, in fp64.
WICK_INLINE Totals without_origin(const Totals& shifted, double origin, Index count) {
  const double sum = shifted.first + static_cast<double>(count) * origin;
  return {sum, shifted.second + origin * (shifted.first + sum)};
}

struct StoreMoments {
  float* mean;
  float* variance;
  double per_row;

  WICK_INLINE void operator()(Index c, const Totals& totals) const {
    const double average = totals.first * per_row;
    const double spread = totals.second * per_row - average * average;
    if (mean != nullptr) mean[c] = static_cast<float>(average);
    if (variance == nullptr) return;
    // Below this lies only fp64 rounding, and a constant channel must give exactly zero.
    variance[c] = spread < 4e-15 * average * average ? 0 : static_cast<float>(spread);
  }
};

}  // namespace wick
