#pragma once

#include <span>

#include "wick/image.h"
#include "wick/model.h"

namespace wick {

/// Whether the model's output has a score for each pixel.
bool gives_masks(Model& model);

/// The network compiled for one batch size, and run on the model's weights of the moment. It takes
/// up to that many images, which have been through `prepare`.
class Inference {
 public:
  Inference(Model& model, std::int64_t batch_size);

  /// A classifier's outputs, image by image.
  std::vector<std::vector<float>> scores(std::span<const Image> images);
  /// A segmenter's best classes, at the network's size.
  std::vector<Mask> masks(std::span<const Image> images);

 private:
  const Tensor& run(std::span<const Image> images);

  /// The normalised value of each byte, for each channel.
  std::vector<std::array<float, 256>> levels_;
  Tensor input_;
  Executable executable_;
};

}  // namespace wick
