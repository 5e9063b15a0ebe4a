#pragma once

#include <mutex>
#include <optional>

#include "train/fold/fold.h"
#include "train/predict/strided.h"
#include "wick/predictor.h"

namespace wick {

/// What tells one compiled form of a network from another.
struct PlanKey {
  Index batch_size = 0;
  ImageSize size;
  Answer answer = Answer::scores;
  /// On the CPU, where oneDNN makes its kernels for a number of threads.
  int threads = 0;

  bool operator==(const PlanKey&) const = default;
};

/// What all plans of a model are made from. Any thread may call it.
class Blueprint {
 public:
  /// With `folds`, the model's weights must not change afterwards.
  Blueprint(Model& model, bool folds);

  const Config& config() const { return model_.config(); }
  Device device() const { return affine_.device(); }
  bool gives_masks() const { return trained_output_.rank() == 4; }
  /// On the device, for each channel.
  const PixelAffine* affine() const { return static_cast<const PixelAffine*>(affine_.data()); }

  /// The size to pad images to: a segmenter's paths may meet only at some sizes.
  ImageSize padded(ImageSize size);
  /// Of the answers for one image. Throws InputError if the network does not take this size.
  Sizes answer_sizes(ImageSize size, Answer answer);
  /// Roughly, without the kernels' workspaces.
  std::size_t bytes_per_image(ImageSize size) const;

  TensorType input_type(Index batch_size, ImageSize size) const;
  /// `read` gives the graph its images. `write` may append ops behind the answers, which are also
  /// the executable's output.
  Executable compile(const PlanKey& key, const std::function<Value(Graph&)>& read,
                     const std::function<void(Value)>& write = {});

 private:
  Value emit(Value images);
  Value emit_for_one(Graph& graph, ImageSize size);
  Shape output_at(ImageSize size);
  /// The least step along an axis from the size of training to others that keep their size.
  int period_along(int ImageSize::* axis);

  Model& model_;
  Tensor affine_;
  std::optional<Folding> folding_;
  Shape trained_output_;
  /// Whether it gives a score for each pixel of its input.
  bool keeps_size_ = false;
  double bytes_per_pixel_ = 0;
  std::once_flag period_found_;
  ImageSize period_;
};

}  // namespace wick
