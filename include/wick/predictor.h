#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "wick/image.h"
#include "wick/model.h"

namespace wick {

struct Guess {
  std::int32_t index = 0;
  /// The class's name, or else its number.
  std::string label;
  /// The softmax of the outputs. For a mask, the class's share of the pixels.
  float probability = 0;
};

/// The likeliest first.
using Guesses = std::vector<Guess>;

struct PredictOptions {
  /// How many classes to list for each image.
  int top = 1;
  /// Where a segmenter's masks go: by default the first free one of "masks", "masks-2" and so on.
  std::filesystem::path out = {};
};

struct FilePrediction {
  std::filesystem::path path;
  /// If not empty, why there is no result. It names the file.
  std::string error = {};
  Guesses best = {};
  /// The file that a segmenter wrote.
  std::filesystem::path mask = {};
};

/// A model with the preprocessing that it was evaluated with. Images may have any size, and be grey
/// or RGB. Threads may share one predictor: they prepare images side by side and take turns on the
/// device.
class Predictor {
 public:
  explicit Predictor(Model model);
  /// From a model file or a run folder.
  static Predictor load(const std::filesystem::path& path, const ModelOptions& options = {},
                        const Registry& registry = builtin_registry());
  Predictor(Predictor&&) noexcept;
  Predictor& operator=(Predictor&&) noexcept;
  ~Predictor();

  /// Whether it gives masks instead of labels. Asking for the other kind throws InputError.
  bool is_segmenter() const;
  const Config& config() const;

  Guesses classify(const Image& image, int top = 1) const;
  std::vector<Guesses> classify(std::span<const Image> images, int top = 1) const;
  /// Each mask has the size of its image.
  Mask segment(const Image& image) const;
  std::vector<Mask> segment(std::span<const Image> images) const;

  /// Takes image files, and the images under folders. It decodes on all cores, holds only a few
  /// batches at a time, and calls `report` for each image in order, on the calling thread. An image
  /// that cannot be read is reported with its `error`, and the rest go on.
  void predict_files(const std::vector<std::filesystem::path>& paths, const PredictOptions& options,
                     const std::function<void(const FilePrediction&)>& report) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The colour of a class in masks and in the report.
Colour class_colour(std::int64_t index);

std::string to_json(const FilePrediction& prediction);

}  // namespace wick
