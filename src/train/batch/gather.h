#pragma once

#include "backend/builtin_op.h"
#include "backend/vector.h"
#include "core/philox.h"
#include "train/batch/batch.h"
#include "train/batch/shuffle.h"

namespace wick {

/// clock, pixels, labels, a scale and a shift for each channel -> images, labels.
struct Gather final : BuiltinOp<Gather> {
  enum Input : std::uint8_t { clock, pixels, labels, affine };

  Gather(BatchOrder batch_order, DType image_dtype) : order(batch_order), dtype(image_dtype) {}

  std::string name() const override { return "gather"; }
  Types infer(const Types& inputs) const override;
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  BatchOrder order;
  DType dtype;
};

/// Finds the sample behind each place in a step's batch.
class Sampler {
 public:
  Sampler(const BatchOrder& order, Index samples)
      : order_(order), epochs_(order.steps_per_epoch), shuffle_(samples) {}

  WICK_INLINE Index operator()(Clock clock, Index slot) const {
    const auto [epoch, step] = epochs_.divide(clock.step);
    const Index position = order_.first + step * order_.batch_size + slot;
    return order_.shuffled ? shuffle_(Shuffle::key(clock.seed, epoch), position) : position;
  }

 private:
  BatchOrder order_;
  Divisor epochs_;
  Shuffle shuffle_;
};

struct alignas(8) PixelAffine {
  float scale;
  float shift;

  WICK_INLINE float operator()(int pixel) const {
    return static_cast<float>(pixel) * scale + shift;
  }
};

}  // namespace wick
