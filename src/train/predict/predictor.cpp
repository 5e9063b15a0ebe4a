#include "backend/guest_scope.h"
#include "train/predict/state.h"

#include <ranges>

namespace wick {
namespace {

DType natural_dtype(Answer answer) { return answer == Answer::classes ? DType::i32 : DType::f32; }

bool is_real(DType dtype) {
  return dtype == DType::f32 || dtype == DType::f16 || dtype == DType::bf16;
}

void require_reachable(const std::string& what, const void* data, Device found, Device own) {
  if (data == nullptr) throw InputError("the address of the " + what + " is null");
  if (!found.is_cuda() || found == own) return;
  throw InputError("the " + what + " are on " + found.str() + ", but the predictor is on " +
                   own.str());
}

Strided checked_images(const InputView& images, Device device) {
  require_reachable("images", images.data, images.device, device);
  const DType dtype = images.type.dtype;
  if (dtype != DType::u8 && !is_real(dtype)) {
    throw InputError("the images are " + images.type.str() +
                     ", but must be u8 pixels, or normalised f32, f16 or bf16 values");
  }
  return Strided::of(images);
}

Strided checked_answers(const OutputView& answers, const Shape& shape, Answer answer, Index classes,
                        Device device) {
  require_reachable("answers", answers.data, answers.device, device);
  const DType dtype = answers.type.dtype;
  const bool is_index = answer == Answer::classes;
  const bool fits = is_index ? dtype == DType::i32 || dtype == DType::i64 ||
                                   (dtype == DType::u8 && classes <= 256)
                             : is_real(dtype);
  if (!fits || answers.type.shape != shape) {
    throw InputError(
        "the answers are " + answers.type.str() + ", but must be " + shape.str() +
        (is_index ? " in i32, i64 or, for up to 256 classes, u8" : " in f32, f16 or bf16"));
  }
  return Strided::of(InputView{answers.data, answers.type, answers.device, answers.strides});
}

template <class Source>
Predictor loaded(const Source& source, const ModelOptions& options, const Registry& registry) {
  const GuestScope guest(Device::parse(options.device));
  return Predictor(Model::load(source, options, registry));
}

}  // namespace

Predictor::Predictor(Model model, const PredictorOptions& options) {
  const GuestScope guest(model.parameters().device());
  state_ = std::make_unique<State>(std::move(model), options);
}

Predictor::Predictor(Predictor&&) noexcept = default;

Predictor& Predictor::operator=(Predictor&& other) noexcept {
  const Predictor replaced(std::move(*this));
  state_ = std::move(other.state_);
  return *this;
}

Predictor::~Predictor() {
  if (!state_) return;
  try {
    const GuestScope guest(device());
    state_.reset();
  } catch (const Error&) {
    // At exit the CUDA runtime may be gone before a static predictor is.
    state_.reset();
  }
}

Predictor Predictor::load(const std::filesystem::path& path, const ModelOptions& options,
                          const Registry& registry) {
  return loaded(path, options, registry);
}

Predictor Predictor::load(std::span<const std::byte> file, const ModelOptions& options,
                          const Registry& registry) {
  return loaded(file, options, registry);
}

bool Predictor::is_segmenter() const { return state_->blueprint.gives_masks(); }

const Config& Predictor::config() const { return state_->model.config(); }

Device Predictor::device() const { return state_->blueprint.device(); }

Guesses Predictor::classify(const std::filesystem::path& file, int top) const {
  return classify(read_image(file), top);
}

Guesses Predictor::classify(const Pixels& picture, int top) const {
  return std::move(classify(std::span(&picture, 1), top).front());
}

std::vector<Guesses> Predictor::classify(std::span<const Pixels> pictures, int top) const {
  std::vector<Image> changed;
  return state_->classify(state_->views_of(pictures, changed), top);
}

std::vector<Guesses> Predictor::classify(std::span<const Image> pictures, int top) const {
  return classify(std::vector<Pixels>(pictures.begin(), pictures.end()), top);
}

Mask Predictor::segment(const std::filesystem::path& file) const {
  return segment(read_image(file));
}

Mask Predictor::segment(const Pixels& picture) const {
  return std::move(segment(std::span(&picture, 1)).front());
}

std::vector<Mask> Predictor::segment(std::span<const Pixels> pictures) const {
  std::vector<Image> changed;
  std::vector<Mask> masks = state_->segment(state_->views_of(pictures, changed));
  for (auto [mask, picture] : std::views::zip(masks, pictures)) {
    if (mask.size != picture.size) mask = resize(mask, picture.size);
  }
  return masks;
}

std::vector<Mask> Predictor::segment(std::span<const Image> pictures) const {
  return segment(std::vector<Pixels>(pictures.begin(), pictures.end()));
}

Shape Predictor::answer_shape(const Shape& images, Answer answer) const {
  const Index channels = config().data.channels;
  if (images.rank() != 4 || images[1] != channels || images[2] * images[3] > max_image_pixels) {
    throw InputError("the images are " + images.str() + ", but must be Nx" +
                     std::to_string(channels) + "xHxW, with up to " +
                     std::to_string(max_image_pixels) + " pixels each");
  }
  const Sizes sizes = state_->blueprint.answer_sizes(
      {static_cast<int>(images[2]), static_cast<int>(images[3])}, answer);
  if (is_segmenter()) return {images[0], sizes[1], sizes[2], sizes[3]};
  return answer == Answer::classes ? Shape{images[0]} : Shape{images[0], sizes[1]};
}

Tensor Predictor::predict(std::span<const Pixels> pictures, Answer answer) const {
  if (pictures.empty()) throw InputError("there are no pictures, and a tensor cannot be empty");
  std::vector<Image> changed;
  const std::vector<Strided> views = state_->views_of(pictures, changed);
  const ImageSize size = views[0].size();
  for (const Strided& view : views) {
    if (view.size() == size) continue;
    throw InputError("pictures of " + size.str() + " and " + view.size().str() +
                     " cannot share a tensor while they keep their sizes");
  }
  const Shape images{std::ssize(views), config().data.channels, size.height, size.width};
  Tensor answers({answer_shape(images, answer), natural_dtype(answer)});
  state_->run({views, Strided::of(answers)}, answer);
  return answers;
}

Tensor Predictor::predict(const Tensor& images, Answer answer) const {
  require_reachable("images", images.data(), images.device(), device());
  const GuestScope guest(device());
  Tensor answers({answer_shape(images.shape(), answer), natural_dtype(answer)}, images.device());
  void* stream = nullptr;
  if constexpr (has_cuda) {
    if (images.device().is_cuda()) stream = tensor_stream(device());
  }
  predict({images.data(), images.type(), images.device(), channels_last(images.shape())},
          {answers.data(), answers.type(), answers.device(), channels_last(answers.shape())},
          answer, stream);
  return answers;
}

void Predictor::predict(const InputView& images, const OutputView& answers, Answer answer,
                        void* stream) const {
  const Strided from = checked_images(images, device());
  const Strided to = checked_answers(answers, answer_shape(images.type.shape, answer), answer,
                                     config().data.classes, device());
  state_->run({{&from, 1}, to, from.on_gpu || to.on_gpu ? std::optional(stream) : std::nullopt},
              answer);
}

}  // namespace wick
