#include "train/batch/batch.h"

#include "train/batch/augment/augment.h"
#include "train/batch/gather.h"
#include "train/batch/stream.h"
#include "train/batch/upload.h"

namespace wick {

namespace {

bool must_stream(const Split& split, const std::string& storage, Device device) {
  if (storage != "auto") return storage == "stream";
  // Asking the device takes time, and any device has this much room.
  constexpr std::size_t small = 64 << 20;
  const std::size_t bytes = split.sample_bytes() * static_cast<std::size_t>(split.size());
  return bytes > small && bytes > backend_of(device).room_for_data();
}

}  // namespace

DeviceSplit::DeviceSplit(const Split& split, const PixelStatistics& normalization, Device device,
                         const Residence& residence)
    : size_(split.size()) {
  const auto [samples, channels, height, width] = split.shape.nchw();
  constexpr Index limit = Index{1} << 30;
  require(samples <= limit && channels * height * width <= limit && channels < 1 << 16, "the data",
          {split.shape, DType::u8}, "at most 2^30 images of 2^30 bytes and 65535 channels");
  const bool streamed = must_stream(split, residence.storage, device);
  if (streamed) ring_ = Stream::ring_for(split, std::min(residence.batch_size, samples));
  const Index places = streamed ? ring_.steps * ring_.batch_size : samples;
  pixels_ = Tensor({{places, channels, height, width}, DType::u8}, device);
  if (split.has_masks) {
    masks_ = Tensor({{places, 2, height, width}, DType::u8}, device);
  } else {
    labels_ = Tensor({{samples}, DType::i32}, device);
  }
  store_normalization(normalization);
  if (streamed) {
    stream_ = std::make_shared<Stream>(split, ring_, pixels_, masks_);
  } else if (split.store->file) {
    upload_ = std::make_shared<Upload>(split, pixels_, masks_);
    if (split.is_complete()) upload_->bring_rest();
  }
  overwrite(split);
}

void DeviceSplit::overwrite(const Split& split) {
  if (labels_) labels_.write(std::as_bytes(std::span(split.labels)));
  if (stream_ || upload_) return;
  pixels_.write(std::as_bytes(std::span(split.store->pixels)));
  if (masks_) masks_.write(std::as_bytes(std::span(split.store->masks)));
}

void DeviceSplit::store_normalization(const PixelStatistics& normalization) {
  const Index channels = pixels_.shape().channels();
  affine_ = pixel_affines(normalization.mean, normalization.deviation, channels, pixels_.device());
  for (const double mean : normalization.mean) {
    grey_ += static_cast<float>(255 * mean / static_cast<double>(channels));
  }
}

Batch DeviceSplit::gather(Value clock, const BatchOrder& order, DType dtype,
                          const Augmentation& augmentation) const {
  Graph& graph = clock.graph();
  const auto bind = [&](const Tensor& tensor) { return tensor ? graph.bind(tensor) : Value{}; };
  const BoundSplit split{bind(pixels_), bind(labels_), bind(masks_), bind(affine_), grey_};
  const Sampler sampler(order, size_, ring_);
  graph.set_scope("batch");
  Batch batch;
  const auto [height, width] = augmentation.size;
  const bool crops = height > 0 && (height != pixels_.shape()[2] || width != pixels_.shape()[3]);
  if (masks_ || crops || augmentation.resized.area() > 0 ||
      augmentation.settings != AugmentConfig{}) {
    batch = augment(clock, split, sampler, augmentation, dtype);
  } else {
    const Values plain =
        emit(Gather(sampler, dtype), {clock, split.pixels, split.labels, split.affine});
    batch = {plain[0], plain[1]};
  }
  graph.set_scope({});
  return batch;
}

void DeviceSplit::run(Executable& executable, const BatchOrder& order, const Tensor& clock,
                      std::int64_t steps) {
  if (!stream_ && (!upload_ || upload_->is_done())) return executable.run(steps);
  Clock now{};
  clock.read(std::as_writable_bytes(std::span(&now, 1)));
  if (stream_) return stream_->run(executable, order, now, steps);

  const Sampler sampler(order, size_);
  for (; steps > 0 && !upload_->split().is_complete(); --steps, ++now.step) {
    std::vector<Index> samples(static_cast<std::size_t>(sampler.slots()));
    for (Index slot = 0; slot < sampler.slots(); ++slot) samples[slot] = sampler(now, slot);
    upload_->bring(std::move(samples));
    executable.run(1);
  }
  if (steps == 0) return;
  upload_->bring_rest();
  executable.run(steps);
}

}  // namespace wick
