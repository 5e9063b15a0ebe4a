#include "train/batch/upload.h"

#include "core/portable.h"
#include "io/data/source.h"

namespace wick {

Upload::Upload(Split split, Tensor pixels, Tensor masks)
    : split_(std::move(split)),
      pixels_(std::move(pixels)),
      masks_(std::move(masks)),
      is_there_(static_cast<std::size_t>(split_.size())),
      samples_in_buffer_(ceil_div<std::size_t>(16 << 20, split_.sample_bytes())) {
  for (std::unique_ptr<Staging>& staging : buffers_) {
    staging = backend_of(pixels_.device()).stage(samples_in_buffer_ * split_.sample_bytes());
    // The device may still be zeroing the new tensors.
    staging->release_targets();
  }
}

void Upload::bring(std::vector<std::int64_t> samples) {
  std::erase_if(samples, [&](std::int64_t sample) { return is_there_[sample]; });
  for (std::span rest(samples); !rest.empty();) {
    const std::size_t count = std::min(rest.size(), samples_in_buffer_);
    std::swap(buffers_[0], buffers_[1]);
    send(rest.first(count), *buffers_[0]);
    rest = rest.subspan(count);
  }
  for (const std::int64_t sample : samples) is_there_[sample] = true;
}

void Upload::bring_rest() {
  bring(numbers_below(split_.size()));
  buffers_ = {};
}

void Upload::send(std::span<const std::int64_t> samples, Staging& staging) {
  const std::span pixels = staging.buffer().first(samples.size() * split_.image_bytes());
  const std::span masks(pixels.data() + pixels.size(), samples.size() * split_.mask_bytes());
  split_.copy(samples, pixels.data(), masks.data());
  for (const auto& [tensor, all] : {std::pair{&pixels_, pixels}, {&masks_, masks}}) {
    const std::size_t bytes = all.size() / samples.size();
    // Neighbours go together.
    for (std::size_t first = 0, end = 1; bytes > 0 && first < samples.size(); first = end++) {
      while (end < samples.size() && samples[end] == samples[end - 1] + 1) ++end;
      staging.upload(static_cast<std::byte*>(tensor->data()) + samples[first] * bytes,
                     all.subspan(first * bytes, (end - first) * bytes));
    }
  }
  staging.await_uploads();
}

}  // namespace wick
