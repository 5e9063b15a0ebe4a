#include "train/memory_advice.h"

#include <fmt/format.h>

#include "backend/memory.h"
#include "core/backend.h"
#include "train/evaluator.h"
#include "train/fit.h"

namespace wick {

MemoryAdvice::MemoryAdvice(Config config, const DataSet& data, Device device, DType precision,
                           int ranks)
    : config_(std::move(config)),
      device_(device),
      precision_(precision),
      ranks_(ranks),
      has_masks_(data.train.has_masks) {
  config_.train.batch_size = training_order(config_, data.train.size()).batch_size;
  config_.train.precision = precision == DType::bf16 ? "bf16" : "fp32";
  split_bytes_.push_back(data.train.sample_bytes() * data.train.size());
  for (const std::optional<Split>* split : {&data.val, &data.test}) {
    if (!*split) continue;
    split_bytes_.push_back((*split)->sample_bytes() * (*split)->size());
    evaluated_samples_.push_back((*split)->size());
  }
}

std::size_t MemoryAdvice::need(std::int64_t whole_batch) const {
  const auto batch_size = ceil_div<std::int64_t>(whole_batch, ranks_);
  Config config = config_;
  config.train.batch_size = batch_size;
  const MemoryUse step = dry_run(config, has_masks_).memory;
  std::size_t bytes = step.total();
  // Each split is evaluated with a folded copy of the weights.
  const EvaluationBatch evaluated = evaluation_batch(config, batch_size, device_, precision_);
  for (const std::int64_t samples : evaluated_samples_) {
    bytes += step.parameters + evaluated.bytes_per_image * std::min(evaluated.size, samples);
  }
  const std::string& storage = config.data.storage;
  const std::size_t room = backend_of(device_).room_for_data();
  for (const std::size_t split : split_bytes_) {
    if (storage == "device" || (storage == "auto" && split <= room)) bytes += split;
  }
  return bytes;
}

void MemoryAdvice::explain(const OutOfMemory& shortage) const {
  const std::size_t free = free_memory(device_);
  const std::int64_t asked = config_.train.batch_size;
  const std::size_t needed = need(asked);
  const std::string cause =
      needed <= free
          ? shortage.what()
          : fmt::format("out of memory on {}: batches of {} need about {}, but only {} is free",
                        device_.str(), asked, memory_text(needed), memory_text(free));
  // The estimate has neither the kernels' workspaces nor the libraries' own memory.
  const auto fits = [&](std::size_t bytes) { return bytes + bytes / 4 + (256 << 20) <= free; };
  for (std::int64_t parts = 2; asked / parts >= ranks_; parts *= 2) {
    try {
      if (!fits(need(asked / parts))) continue;
    } catch (const InputError&) {
      // Batch norm cannot train on one value for each channel.
      break;
    }
    throw OutOfMemory(fmt::format(
        "{}; train.batch_size={} would fit, and train.accumulate={} then keeps the images in an "
        "update",
        cause, asked / parts, parts * config_.train.update.accumulate));
  }
  throw OutOfMemory(cause + "; no batch size would fit, so use smaller images or a smaller model");
}

}  // namespace wick
