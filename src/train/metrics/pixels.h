#pragma once

#include "train/metrics/count.h"

namespace wick {

struct ClassCounts {
  std::int64_t labels;
  std::int64_t predicted;
  std::int64_t correct;
};

struct MaskCounts {
  std::int64_t labels;
  std::int64_t wrong;
};

/// Adds a batch of predicted masks to the counts of each class, to the optional confusion matrix,
/// and to those of each image, from the place `stride` times the clock's step onwards.
struct CountPixels final : BuiltinOp<CountPixels> {
  enum Input : std::uint8_t { guesses, labels, clock, of_images, of_classes, confusion };

  CountPixels(CountedLabels counted_labels, Index batch_size)
      : counted(counted_labels), stride(batch_size) {}

  std::string name() const override { return "count_pixels"; }
  Types infer(const Types& /*inputs*/) const override { return {}; }
  bool writes(std::size_t input) const override { return input >= of_images; }
  Kernel cpu(const KernelRequest& request) const;
  Kernel cuda(const KernelRequest& request) const;

  CountedLabels counted;
  Index stride;
};

struct PixelCounter {
  PixelCounter(const CountPixels& op, const Shape& masks, const Buffers& b)
      : guesses(b.in<std::int32_t>(CountPixels::guesses)),
        labels(b.in<std::int32_t>(CountPixels::labels)),
        clock(b.in<Clock>(CountPixels::clock)),
        of_images(b.in<MaskCounts>(CountPixels::of_images)),
        of_classes(b.in<ClassCounts>(CountPixels::of_classes)),
        confusion(b.in<std::int64_t>(CountPixels::confusion)),
        counted(op.counted),
        stride(op.stride),
        area(masks.elements() / masks[0]) {}

  WICK_INLINE static void add(std::int64_t& total, int count) {
#ifdef __CUDA_ARCH__
    // Integer sums do not depend on their order.
    atomicAdd(reinterpret_cast<unsigned long long*>(&total), static_cast<unsigned>(count));
#else
    total += count;
#endif
  }

  WICK_INLINE void add_cell(int label, int guess, int count) const {
    add(of_classes[label].labels, count);
    add(of_classes[guess].predicted, count);
    if (label == guess) add(of_classes[label].correct, count);
    if (confusion != nullptr) add(confusion[label * counted.classes + guess], count);
  }

  WICK_INLINE void add_image(Index slot, int pixels, int wrong) const {
    MaskCounts& image = of_images[clock->step * stride + slot];
    add(image.labels, pixels);
    add(image.wrong, wrong);
  }

  const std::int32_t* guesses;
  const std::int32_t* labels;
  const Clock* clock;
  MaskCounts* of_images;
  ClassCounts* of_classes;
  std::int64_t* confusion;
  CountedLabels counted;
  Index stride;
  Index area;
};

}  // namespace wick
