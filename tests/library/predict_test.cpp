#include <cmath>

#include "support/models.h"
#include "support/training.h"
#include "train/data/load.h"
#include "train/evaluator.h"
#include "train/predict/blueprint.h"
#include "wick/ops.h"

namespace wick::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

WICK_DEVICE_SUITE(Embedded);

/// From the network as it trains, unfolded and on the CPU.
Floats plain_scores(const char* layers, const Tensor& images) {
  return random_model(layers, Device::cpu()).run(images).values();
}

TEST_P(Embedded, FoldingKeepsTheScores) {
  for (const char* layers : {classifier_layers, segmenter_layers}) {
    const auto pictures = random_pictures(3, {8, 12});
    const Floats want = plain_scores(layers, normalized(pictures));
    EXPECT_TRUE(all_close(answers_for(Predictor(random_model(layers, device())), pictures), want));
    const Predictor fastest(random_model(layers, device(), fastest_dtype(device())));
    EXPECT_TRUE(close_in_norm(answers_for(fastest, pictures), want, 0.02));
  }
}

TEST_P(Embedded, AFoldedEvaluationFollowsTheWeights) {
  Model model = random_model(classifier_layers, device());
  const auto pictures = random_pictures(3, {8, 12});
  const std::vector<std::int32_t> labels{4, 0, 2};
  const Split split = load_evaluation_split(model.config(), samples_of(pictures, labels));
  Evaluator evaluator(model, split);
  for (const Parameter& parameter : model.parameters().all()) {
    Floats values = parameter.values();
    for (float& value : values) value *= 1.25F;
    model.parameters().find(parameter.name)->assign(values);

    const Floats scores = model.run(normalized(pictures)).values();
    Graph graph;
    const Floats logs = evaluate(log_softmax(floats(graph, {3, 5}, scores)));
    const float want = -(logs[4] + logs[5] + logs[12]) / 3;
    EXPECT_NEAR(evaluator.run().loss, want, 1e-4 * want) << parameter.name;
  }
}

TEST_P(Embedded, BatchNormLeavesNoKernel) {
  const auto ops_of = [&](const char* layers) {
    Model model = random_model(layers, device(), fastest_dtype(device()));
    Blueprint blueprint(model, true);
    const Tensor images(blueprint.input_type(1, {8, 12}), blueprint.device());
    std::vector<std::string> ops;
    for (const auto& kernel :
         blueprint.compile({1, {8, 12}}, [&](Graph& graph) { return graph.bind(images); })
             .profile()) {
      ops.push_back(kernel.op);
    }
    return ops;
  };
  const std::vector<std::string> ops = ops_of(classifier_layers);
  EXPECT_THAT(std::vector(ops.begin(), ops.begin() + 5),
              testing::ElementsAre("conv+relu", "conv+relu", "conv+relu", "conv", "bias+silu"));
  EXPECT_THAT(ops, Not(Contains(HasSubstr("batch_norm"))));
  EXPECT_THAT(ops_of(segmenter_layers), Not(Contains(HasSubstr("batch_norm"))));
}

TEST_P(Embedded, LoadsFromMemory) {
  const Scratch folder;
  random_model(classifier_layers, device()).save(folder / "model");
  const std::string file = contents_of(folder / "model");
  const auto bytes = std::as_bytes(std::span(file));
  const auto pictures = random_pictures(1, {8, 12});
  const ModelOptions options{device().str()};
  EXPECT_EQ(answers_for(Predictor::load(bytes, options), pictures),
            answers_for(Predictor::load(folder / "model", options), pictures));
  EXPECT_THAT([&] { Predictor::load(bytes.first(bytes.size() - 1), options); },
              refuses("truncated"));
  EXPECT_THAT([&] { Predictor::load(bytes.first(0), options); }, refuses("in memory"));
}

/// With padded rows, from the bottom up if `flipped`.
Pixels stored_as(const Image& image, PixelFormat format, bool flipped,
                 std::vector<std::uint8_t>& memory) {
  const bool reversed = format == PixelFormat::bgr || format == PixelFormat::bgra;
  const int step = format == PixelFormat::rgba || format == PixelFormat::bgra ? 4 : image.channels;
  const auto [height, width] = image.size;
  const int stride = (width * step + 5) * (flipped ? -1 : 1);
  memory.assign(static_cast<std::size_t>(height) * std::abs(stride), 77);
  std::uint8_t* top = &memory[flipped ? (1 - height) * stride : 0];
  for (int y = 0; y < height; ++y) {
    for (int i = 0; i < width * image.channels; ++i) {
      const int c = i % image.channels;
      top[y * stride + i / image.channels * step + (reversed ? 2 - c : c)] = image.row(y)[i];
    }
  }
  return {top, image.size, format, stride};
}

TEST_P(Embedded, EveryPixelFormatGivesTheSameScores) {
  using enum PixelFormat;
  const Predictor predictor(random_model(classifier_layers, device()));
  for (const ImageSize size : {ImageSize{8, 12}, ImageSize{21, 17}}) {
    for (const PixelFormat format : {grey, rgb, bgr, rgba, bgra}) {
      const Image image = with_channels(random_pictures(1, size)[0], format == grey ? 1 : 3);
      const Floats want = answers_for(predictor, {prepare(image, predictor.config().data)});
      for (const bool flipped : {false, true}) {
        std::vector<std::uint8_t> memory;
        const Pixels pixels = stored_as(image, format, flipped, memory);
        EXPECT_EQ(to_image(pixels), image);
        EXPECT_EQ(predictor.predict({&pixels, 1}, Answer::scores).values(), want);
      }
    }
  }
  const std::array<std::uint8_t, 12> bytes{};
  EXPECT_THAT([&] { Pixels(bytes.data(), {2, 2}, rgb, 2); }, refuses("a row of 2 pixels takes 6"));
  EXPECT_THAT([&] { Pixels(nullptr, {2, 2}, rgb); }, refuses("null"));
}

TEST_P(Embedded, TakesAnyBatchSize) {
  const Predictor predictor(random_model(classifier_layers, device()));
  for (const int count : {1, 7, 33, 300}) {
    const auto pictures = random_pictures(count, {8, 12}, count);
    const Tensor images = normalized(pictures);
    const Floats want = plain_scores(classifier_layers, images);
    EXPECT_TRUE(all_close(answers_for(predictor, pictures), want)) << count;
    EXPECT_TRUE(all_close(predictor.predict(images, Answer::scores).values(), want)) << count;
    EXPECT_EQ(predictor.classify(pictures).size(), count);
  }
  EXPECT_TRUE(predictor.classify(std::span<const Image>()).empty());
}

TEST_P(Embedded, AnswersAgreeInEveryLayoutAndType) {
  const Predictor predictor(random_model(segmenter_layers, device()));
  const Tensor images = normalized(random_pictures(2, {8, 12}));
  const Floats scores = plain_scores(segmenter_layers, images);
  Floats probabilities;
  for (const float score : scores) probabilities.push_back(std::exp(score));
  std::vector<std::uint8_t> classes(2 * 96);
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const auto score = [&](int c) { return scores[(i / 96 * 5 + c) * 96 + i % 96]; };
    classes[i] = std::ranges::max({0, 1, 2, 3, 4}, {}, score);
  }

  // A tensor of one axis lies in memory as PyTorch's would.
  const Tensor planes =
      Tensor::from(images.values(), {{images.shape().elements()}, DType::f32}, device());
  const InputView input{planes.data(), images.type(), device()};
  const auto written = [&](Answer answer, DType dtype, Device place) {
    const Shape shape = predictor.answer_shape(images.shape(), answer);
    const Tensor memory({{shape.elements()}, dtype}, place);
    synchronize(place);
    predictor.predict(input, {memory.data(), {shape, dtype}, place}, answer);
    // The same plan's next job, which the host waits for, goes after that one.
    predictor.predict(images, answer);
    return memory.values();
  };
  for (const Device place : {Device::cpu(), device()}) {
    EXPECT_TRUE(all_close(written(Answer::scores, DType::f32, place), scores));
    EXPECT_TRUE(all_close(written(Answer::probabilities, DType::f32, place), probabilities));
    EXPECT_TRUE(all_close(written(Answer::probabilities, DType::f16, place), probabilities, 1e-3));
    for (const DType dtype : {DType::u8, DType::i32, DType::i64}) {
      EXPECT_EQ(written(Answer::classes, dtype, place), Floats(classes.begin(), classes.end()));
    }
  }
  const Tensor rounded = Tensor::from(images.values(), {images.shape(), DType::bf16}, device());
  const Tensor answers = predictor.predict(rounded, Answer::scores);
  EXPECT_EQ(answers.device(), device());
  EXPECT_TRUE(all_close(answers.values(), plain_scores(segmenter_layers, rounded)));
}

TEST_P(Embedded, BuffersInThePlansOwnFormGiveTheSameAnswers) {
  const DType dtype = fastest_dtype(device());
  const Predictor predictor(random_model(segmenter_layers, device(), dtype));
  for (const int count : {4, 3}) {
    const Tensor pictures = normalized(random_pictures(count, {8, 12}, count));
    const Tensor images = Tensor::from(pictures.values(), {pictures.shape(), dtype}, device());
    const Tensor scores({predictor.answer_shape(images.shape(), Answer::scores), dtype}, device());
    synchronize(device());
    predictor.predict({images.data(), images.type(), device(), channels_last(images.shape())},
                      {scores.data(), scores.type(), device(), channels_last(scores.shape())},
                      Answer::scores);
    const Floats want = predictor.predict(pictures, Answer::scores).values();
    EXPECT_EQ(scores.values(), want);
  }
}

TEST_P(Embedded, ClassifiesAtAnySize) {
  const Predictor predictor(random_model(classifier_layers, device()), {.keep_size = true});
  std::vector<Image> pictures;
  for (const ImageSize size : {ImageSize{3, 3}, {40, 301}, {40, 301}, {8, 12}}) {
    pictures.push_back(random_pictures(1, size, pictures.size())[0]);
  }
  const std::vector<Guesses> guesses = predictor.classify(pictures, 5);
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    const Floats scores = plain_scores(classifier_layers, normalized({pictures[i]}));
    const Guess &first = guesses[i].front(), &last = guesses[i].back();
    EXPECT_NEAR(std::log(first.probability / last.probability),
                std::ranges::max(scores) - std::ranges::min(scores), 1e-4);
    EXPECT_EQ(answers_for(predictor, {pictures[i]}, Answer::classes)[0], first.index);
  }
  EXPECT_THAT([&] { answers_for(predictor, pictures); }, refuses("3x3 and 40x301"));
  EXPECT_THAT([&] { predictor.classify(Image{{2, 9}}); }, refuses("8x12, and does not take 2x9"));
}

TEST_P(Embedded, SegmentsAtAnySizeByPadding) {
  const Predictor predictor(random_model(segmenter_layers, device()), {.keep_size = true});
  // The later sizes share the first one's plan, and must not see what it left there.
  for (const ImageSize size : {ImageSize{16, 20}, {13, 19}, {16, 17}, {1, 1}}) {
    const auto pictures = random_pictures(1, size);
    const Floats values = normalized(pictures).values();
    const int height = (size.height + 3) / 4 * 4;
    const int width = (size.width + 3) / 4 * 4;
    const auto place = [&](std::int64_t i) {
      return (i / size.area() * height + i / size.width % size.height) * width + i % size.width;
    };
    Floats padded(3L * height * width);
    for (std::int64_t i = 0; i < std::ssize(values); ++i) padded[place(i)] = values[i];
    const Floats all =
        plain_scores(segmenter_layers, Tensor::from(padded, {{1, 3, height, width}, DType::f32}));
    Floats want;
    for (std::int64_t i = 0; i < 5 * size.area(); ++i) want.push_back(all[place(i)]);
    EXPECT_TRUE(all_close(answers_for(predictor, pictures), want)) << size.str();
    const Mask mask = predictor.segment(pictures[0]);
    EXPECT_EQ(mask.size, size);
    EXPECT_EQ(Floats(mask.samples.begin(), mask.samples.end()),
              answers_for(predictor, pictures, Answer::classes));
  }
}

TEST_P(Embedded, RefusesViewsThatDoNotFitAndGoesOn) {
  const Predictor predictor(
      random_model(R"({"type": "flatten"}, {"type": "linear", "features": 300})", device()));
  Floats memory(1000);
  const auto call = [&](const TensorType& in, const TensorType& out, Answer answer = Answer::scores,
                        Device place = {}) {
    return [=, &predictor, &memory] {
      predictor.predict({memory.data(), in, place}, {memory.data() + 500, out}, answer);
    };
  };
  const TensorType images{{1, 3, 8, 12}, DType::f32};
  const TensorType scores{{1, 300}, DType::f32};
  EXPECT_THAT(call({{1, 8, 12, 3}, DType::u8}, scores), refuses("must be Nx3xHxW"));
  EXPECT_THAT(call({images.shape, DType::f64}, scores), refuses("must be u8 pixels"));
  EXPECT_THAT(call({{1, 3, 9, 12}, DType::f32}, scores), refuses("does not take 9x12"));
  EXPECT_THAT(call(images, {{1, 30}, DType::f32}), refuses("must be 1x300"));
  EXPECT_THAT(call(images, {{1}, DType::u8}, Answer::classes), refuses("up to 256 classes"));
  EXPECT_THAT(call(images, scores, Answer::scores, Device::cuda(7)), refuses("are on cuda:7"));
  EXPECT_NO_THROW(call(images, scores)());
}

TEST_P(Embedded, AWeightThatIsNotFiniteGivesNoLabel) {
  Model model = random_model(R"({"type": "conv", "name": "conv", "channels": 16, "kernel": 3},
      {"type": "relu"}, {"type": "flatten"}, {"type": "linear", "features": 3})",
                             device());
  Parameter& weight = *model.parameters().find("conv.weight");
  weight.assign(Floats(weight.master.shape().elements(), NAN));
  EXPECT_THAT([&] { Predictor(std::move(model)).classify(Image{{8, 12}}); },
              testing::ThrowsMessage<Error>(HasSubstr("not finite")));
}

}  // namespace
}  // namespace wick::test
