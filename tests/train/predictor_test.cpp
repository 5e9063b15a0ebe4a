#include "wick/predictor.h"

#include <cmath>
#include <future>
#include <set>

#include "support/devices.h"
#include "support/picture_tasks.h"
#include "support/values.h"
#include "wick/train.h"

namespace wick::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Predicting : public OnDevice {
 protected:
  Predictor trained(const fs::path& config) {
    const TrainResult result =
        train(load_config(config), {.device = device().str(), .out = folder / "run"});
    evaluation = result.evaluation.value_or(Evaluation{});
    return Predictor::load(result.folder, {.device = device().str()});
  }

  static std::vector<FilePrediction> predict(const Predictor& predictor,
                                             const std::vector<fs::path>& paths,
                                             const PredictOptions& options = {}) {
    std::vector<FilePrediction> results;
    predictor.predict_files(paths, options, [&](const auto& result) { results.push_back(result); });
    return results;
  }

  Scratch folder;
  Evaluation evaluation;
};

INSTANTIATE_TEST_SUITE_P(, Predicting, testing::Values(Device::cpu(), Device::cuda()),
                         device_suffix);

TEST_P(Predicting, GivesTheLossThatEvaluationDid) {
  const Predictor predictor = trained(write_colour_task(folder));
  const auto results = predict(predictor, {folder / "colours/test"}, {.top = 9});
  ASSERT_EQ(results.size(), 13);
  double loss = 0;
  for (const FilePrediction& result : results) {
    const std::string truth = result.path.parent_path().filename();
    ASSERT_EQ(result.best.size(), 3);
    EXPECT_TRUE(std::ranges::is_sorted(result.best, std::greater(), &Guess::probability));
    EXPECT_EQ(result.best[0].label == truth, result.path.filename() != "<!--odd.png");
    loss -= std::log(std::ranges::find(result.best, truth, &Guess::label)->probability) / 13;
    const Guess alone = predictor.classify(read_image(result.path)).front();
    EXPECT_EQ(alone.index, result.best[0].index);
    EXPECT_NEAR(alone.probability, result.best[0].probability, 1e-5);
  }
  EXPECT_NEAR(loss, evaluation.loss, 1e-5);
  EXPECT_THAT([&] { predictor.segment(Image{{8, 8}}); }, refuses("labels, not masks"));
  EXPECT_THAT([&] { predictor.classify(Image{{8, 8}}, 0); }, refuses("at least 1"));
  EXPECT_THAT([&] { predict(predictor, {}, {.out = folder / "out"}); }, refuses("no masks"));
}

TEST_P(Predicting, BadInputsCostOnlyTheirOwnResults) {
  const Predictor predictor = trained(write_colour_task(folder));
  for (int i = 100; i < 250; ++i) {
    const std::string name = "new/" + std::to_string(i) + ".png";
    i % 50 == 13 ? folder.write(name, "no picture")
                 : save(folder / name, picture_of(halves({5, 30}, i % 3, i % 3)));
  }
  folder.write("new/.DS_Store", "junk");
  create_directory(folder / "empty");
  const auto results = predict(predictor, {folder / "new", folder / "none.jpg", folder / "empty"});
  ASSERT_EQ(results.size(), 152);
  for (int i = 100; i < 252; ++i) {
    const FilePrediction& result = results[i - 100];
    if (i >= 250 || i % 50 == 13) {
      EXPECT_THAT(result.error, HasSubstr(result.path.string()));
      continue;
    }
    EXPECT_EQ(result.path.stem(), std::to_string(i));
    EXPECT_EQ(result.best.at(0).index, i % 3);
  }
}

TEST_P(Predicting, ThreadsShareAPredictor) {
  const Predictor predictor = trained(write_colour_task(folder));
  std::vector<std::future<void>> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.push_back(std::async(std::launch::async, [&, thread] {
      for (int count = 1; count < 15; ++count) {
        const int shown = (thread + count) % 3;
        const std::vector images(count, picture_of(halves({9, 9}, shown, shown)));
        for (const Guesses& best : predictor.classify(images)) EXPECT_EQ(best[0].index, shown);
      }
    }));
  }
  for (auto& thread : threads) thread.get();
}

TEST_P(Predicting, MasksHaveTheirImagesSizes) {
  const Predictor predictor = trained(write_mask_task(folder));
  EXPECT_DOUBLE_EQ(evaluation.accuracy, 0.9);
  const Mask wanted = halves({31, 48}, 2, 0);
  EXPECT_EQ(predictor.segment(picture_of(wanted)), wanted);
  const auto results = predict(predictor, {save(folder / "a.png", picture_of(wanted))},
                               {.top = 2, .out = folder / "out"});
  EXPECT_EQ(read_mask(folder / "out/a.png"), wanted);
  EXPECT_THAT(std::span<const std::uint8_t>(read_image(results.at(0).mask).row(0), 3),
              testing::ElementsAreArray(class_colour(2)));
  EXPECT_THAT(to_json(results[0]), HasSubstr(R"("label":"0","share":0.5,"index":0,"top":[)"));
  EXPECT_THAT([&] { predictor.classify(Image{{8, 8}}); }, refuses("masks, not labels"));
}

TEST_P(Predicting, MasksReplaceOnlyEarlierMasks) {
  const Predictor predictor = trained(write_mask_task(folder));
  const Image image = picture_of(halves({8, 12}, 0, 1));
  for (const char* name : {"x/a.jpg", "x/a.png", "x/deep/a.jpg", "y/a.jpg", "y/A.JPG"}) {
    save(folder / name, image);
  }
  const auto masks_of = [&](const std::vector<fs::path>& paths) {
    std::vector<std::string> names;
    for (const FilePrediction& result : predict(predictor, paths, {.out = folder / "x"})) {
      names.push_back(result.mask.lexically_relative(folder / "x"));
    }
    return names;
  };
  for (int again = 0; again < 2; ++again) {
    EXPECT_THAT(masks_of({folder / "x", folder / "y/a.jpg", folder / "y/A.JPG"}),
                ElementsAre("a.jpg.png", "a.png.png", "deep/a.png", "a.jpg-2.png", "A.JPG-3.png"));
  }
  EXPECT_THAT(masks_of({folder / "y/a.jpg"}), ElementsAre("a.jpg.png"));
  EXPECT_THAT(masks_of({folder / "x/a.jpg.png"}), ElementsAre("a.jpg.png.png"));
  EXPECT_EQ(read_image(folder / "x/a.png"), image);
}

TEST(ClassColours, AreAllDifferentAndNeverBlack) {
  std::set<Colour> colours{Colour{}};
  for (int index = 0; index < 256; ++index) EXPECT_TRUE(colours.insert(class_colour(index)).second);
}

}  // namespace
}  // namespace wick::test
