#include "train/batch/gather.h"

#include "backend/cpu/parallel.h"

namespace wick {

Types Gather::infer(const Types& inputs) const {
  const auto [samples, channels, height, width] = inputs[pixels].shape.nchw();
  const Index batch = sampler.batch_size();
  return {{{batch, channels, height, width}, dtype}, {{batch}, DType::i32}};
}

Kernel Gather::cpu(const KernelRequest& request) const {
  require_dtype(dtype, {DType::f32});
  const Shape& all = request.inputs[pixels].shape;
  return {[sampler = sampler, channels = all.channels(),
           size = all.elements() / all[0]](const Buffers& b) {
    const Clock now = *b.in<Clock>(clock);
    cpu::parallel_for(sampler.batch_size(), size, [&](Index begin, Index end) {
      for (Index slot = begin; slot < end; ++slot) {
        const Index sample = sampler(now, slot);
        const auto* source = b.in<std::uint8_t>(pixels) + sampler.place(now, slot, sample) * size;
        float* target = b.out<float>(0) + slot * size;
        for (Index channel = 0; channel < channels; ++channel) {
          const PixelAffine normalize = b.in<PixelAffine>(affine)[channel];
          for (Index at = channel; at < size; at += channels) target[at] = normalize(source[at]);
        }
        b.out<std::int32_t>(1)[slot] = b.in<std::int32_t>(labels)[sample];
      }
    });
  }};
}

}  // namespace wick
