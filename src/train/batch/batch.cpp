#include "backend/cpu/parallel.h"
#include "train/batch/gather.h"

namespace wick {

Types Gather::infer(const Types& inputs) const {
  const auto [samples, channels, height, width] = inputs[pixels].shape.nchw();
  constexpr Index limit = Index{1} << 30;
  require(samples <= limit && channels * height * width <= limit && channels < 1 << 16, "the data",
          inputs[pixels], "at most 2^30 images of 2^30 bytes and 65535 channels");
  return {{{order.batch_size, channels, height, width}, dtype}, {{order.batch_size}, DType::i32}};
}

Kernel Gather::cpu(const KernelRequest& request) const {
  require_dtype(dtype, {DType::f32});
  const Shape& all = request.inputs[pixels].shape;
  return {[sampler = Sampler(order, all[0]), batch = order.batch_size, channels = all.channels(),
           size = all.elements() / all[0]](const Buffers& b) {
    cpu::parallel_for(batch, size, [&](Index begin, Index end) {
      for (Index slot = begin; slot < end; ++slot) {
        const Index sample = sampler(*b.in<Clock>(clock), slot);
        const std::uint8_t* source = b.in<std::uint8_t>(pixels) + sample * size;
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

DeviceSplit::DeviceSplit(const Split& split, const PixelStatistics& normalization, Device device)
    : pixels_({split.shape, DType::u8}, device), labels_({{split.size()}, DType::i32}, device) {
  pixels_.write(std::as_bytes(std::span(split.pixels)));
  labels_.write(std::as_bytes(std::span(split.labels)));
  std::vector<double> affine;
  for (std::size_t c = 0; c < static_cast<std::size_t>(split.shape.channels()); ++c) {
    const double mean = normalization.mean.empty() ? 0 : normalization.mean.at(c);
    const double deviation = normalization.deviation.empty() ? 1 : normalization.deviation.at(c);
    affine.insert(affine.end(), {1 / (255 * deviation), -mean / deviation});
  }
  affine_ = Tensor::from(affine, {{split.shape.channels(), 2}, DType::f32}, device);
}

Batch DeviceSplit::gather(Value clock, const BatchOrder& order, DType dtype) const {
  Graph& graph = clock.graph();
  graph.set_scope("batch");
  const Values batch = emit(Gather(order, dtype),
                            {clock, graph.bind(pixels_), graph.bind(labels_), graph.bind(affine_)});
  graph.set_scope({});
  return {batch[0], batch[1]};
}

}  // namespace wick
