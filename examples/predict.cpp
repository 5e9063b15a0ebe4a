// Labels a picture: from its file, from a pixel buffer and from a tensor.
// usage: predict MODEL IMAGE

#include <wick/wick.h>

#include <print>

namespace {

void from_pixels(const wick::Predictor& predictor, const std::uint8_t* frame, int height, int width,
                 int row_bytes) {
  const wick::Pixels pixels(frame, {height, width}, wick::PixelFormat::bgr, row_bytes);
  for (const wick::Guess& guess : predictor.classify(pixels, 3)) {
    std::println("{} {:g}", guess.label, guess.probability);
  }
}

/// `device` is where both buffers are. On a GPU, `stream` is the caller's cudaStream_t.
void from_tensor(const wick::Predictor& predictor, const std::uint8_t* bytes, float* probabilities,
                 wick::Device device, void* stream) {
  const wick::InputView images{bytes, {{1, 1, 28, 28}, wick::DType::u8}, device};
  const wick::OutputView answers{probabilities, {{1, 10}, wick::DType::f32}, device};
  predictor.predict(images, answers, wick::Answer::probabilities, stream);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw wick::InputError("usage: predict MODEL IMAGE");
  const std::filesystem::path model_file = argv[1];
  const std::filesystem::path image_file = argv[2];

  const auto predictor = wick::Predictor::load(model_file);
  const wick::Guess best = predictor.classify(image_file).front();
  std::println("{} {:g}", best.label, best.probability);

  const wick::Image frame = wick::with_channels(wick::read_image(image_file), 3);
  from_pixels(predictor, frame.samples.data(), frame.size.height, frame.size.width,
              3 * frame.size.width);

  const wick::Image grey = wick::resize(wick::with_channels(frame, 1), {28, 28});
  std::array<float, 10> probabilities{};
  from_tensor(predictor, grey.samples.data(), probabilities.data(), wick::Device::cpu(), nullptr);
  std::println("class {} {:g}", best.index, probabilities.at(best.index));
} catch (const std::exception& error) {
  std::println(stderr, "error: {}", error.what());
  return 1;
}
