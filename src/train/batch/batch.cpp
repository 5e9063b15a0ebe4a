#include "train/batch/batch.h"

#include "train/batch/augment/augment.h"
#include "train/batch/gather.h"

namespace wick {

DeviceSplit::DeviceSplit(const Split& split, const PixelStatistics& normalization, Device device)
    : size_(split.size()), pixels_({split.shape, DType::u8}, device) {
  const auto [samples, channels, height, width] = split.shape.nchw();
  constexpr Index limit = Index{1} << 30;
  require(samples <= limit && channels * height * width <= limit && channels < 1 << 16, "the data",
          pixels_.type(), "at most 2^30 images of 2^30 bytes and 65535 channels");
  pixels_.write(std::as_bytes(std::span(split.store->pixels)));
  if (split.has_masks) {
    masks_ = Tensor({{samples, 2, height, width}, DType::u8}, device);
    masks_.write(std::as_bytes(std::span(split.store->masks)));
  } else {
    labels_ = Tensor({{samples}, DType::i32}, device);
    labels_.write(std::as_bytes(std::span(split.labels)));
  }
  std::vector<double> affine;
  for (std::size_t c = 0; c < static_cast<std::size_t>(channels); ++c) {
    const double mean = normalization.mean.empty() ? 0 : normalization.mean.at(c);
    const double deviation = normalization.deviation.empty() ? 1 : normalization.deviation.at(c);
    affine.insert(affine.end(), {1 / (255 * deviation), -mean / deviation});
    grey_ += static_cast<float>(255 * mean / static_cast<double>(channels));
  }
  affine_ = Tensor::from(affine, {{channels, 2}, DType::f32}, device);
}

Batch DeviceSplit::gather(Value clock, const BatchOrder& order, DType dtype,
                          const Augmentation& augmentation) const {
  Graph& graph = clock.graph();
  const auto bind = [&](const Tensor& tensor) { return tensor ? graph.bind(tensor) : Value{}; };
  const BoundSplit split{bind(pixels_), bind(labels_), bind(masks_), bind(affine_), grey_};
  const Sampler sampler(order, size_);
  graph.set_scope("batch");
  Batch batch;
  if (masks_ || augmentation.settings != AugmentConfig{}) {
    batch = augment(clock, split, sampler, augmentation, dtype);
  } else {
    const Values plain =
        emit(Gather(sampler, dtype), {clock, split.pixels, split.labels, split.affine});
    batch = {plain[0], plain[1]};
  }
  graph.set_scope({});
  return batch;
}

}  // namespace wick
