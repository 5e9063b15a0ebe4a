#pragma once

// The first stage of a step: from a split on the device to a batch that a network can read.

#include "io/data/split.h"
#include "train/batch/sampler.h"
#include "wick/data_config.h"
#include "wick/executable.h"

namespace wick {

struct Batch {
  Value images;
  /// (N), or (N,1,H,W) from masks.
  Value labels;
  /// With mixup: the labels of the images that were mixed in, and the share that they left.
  Value other_labels = {};
  Value share = {};

  /// The loss of a mixed batch, from those against `labels` and `other_labels`.
  Value blend(Value loss, Value other_loss) const;
};

struct Augmentation {
  AugmentConfig settings = {};
  /// That of the window, if it is not that of the split's images.
  ImageSize size = {};
  /// What masks are padded with.
  std::optional<std::int32_t> ignored_label = {};
  /// What images of `size` are then resized to, if anything.
  ImageSize resized = {};
};

class Stream;
class Upload;

struct Residence {
  /// As `DataConfig::storage`.
  std::string storage = "device";
  /// The largest batch that will be asked for.
  std::int64_t batch_size = 1;
};

/// A split as bytes on a device: all of it, or the part that is streaming through.
class DeviceSplit {
 public:
  /// Without `normalization`, pixels are only scaled to 0..1.
  DeviceSplit(const Split& split, const PixelStatistics& normalization, Device device,
              const Residence& residence = {});

  /// Puts other samples in the place of the first ones, behind the steps that are queued. Of a
  /// split in a file or one that streams, it takes only the labels.
  void overwrite(const Split& split);

  /// Appends the ops that form the batch of the clock's step.
  Batch gather(Value clock, const BatchOrder& order, DType dtype,
               const Augmentation& augmentation = {}) const;
  /// Runs an executable that gathers in this order by this clock, and feeds it if the split
  /// streams or is still being decoded.
  void run(Executable& executable, const BatchOrder& order, const Tensor& clock,
           std::int64_t steps);

  std::int64_t size() const { return size_; }
  bool streams() const { return stream_ != nullptr; }

 private:
  void store_normalization(const PixelStatistics& normalization);

  std::int64_t size_;
  Ring ring_;
  Tensor pixels_;
  Tensor labels_;
  /// Two bytes for each pixel.
  Tensor masks_;
  Tensor affine_;
  float grey_ = 0;
  std::shared_ptr<Stream> stream_;
  /// For a split in a file that does not stream.
  std::shared_ptr<Upload> upload_;
};

}  // namespace wick
