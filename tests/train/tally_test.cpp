#include "train/metrics/tally.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "support/devices.h"
#include "support/values.h"
#include "train/metrics/breakdown.h"

namespace wick::test {
namespace {

WICK_DEVICE_SUITE(Metrics);

void add_batch(const Tally& tally, Device device, std::int64_t rows, float loss,
               std::optional<float> divisor = {}, bool is_sum = false) {
  Graph graph(device);
  tally.append({random_value(graph, {rows, 2}, 1),
                random_classes(graph, {rows}, 2, 2),
                {floats(graph, {}, {loss}), divisor ? floats(graph, {}, {*divisor}) : Value{}},
                is_sum});
  Executable(graph, {}).run();
}

/// Two batches, the second shorter, of scores with many ties, and what a plain loop makes of them.
struct Case {
  static constexpr std::int64_t ignored = 1;

  Case(Device device, const Shape& shape, DType dtype)
      : classes(shape.channels()), area(shape.rows() / shape[0]) {
    const Tally tally = Tally::for_evaluation(device);
    Breakdown breakdown({{}, 2 * shape[0] - 1}, shape[0], {});
    for (const std::uint32_t batch : {0, 1}) {
      std::vector<std::int64_t> sizes = shape.sizes();
      sizes[0] -= batch;
      Floats values = random_floats(Shape(sizes).elements(), batch, -9, -1);
      for (float& value : values) value = std::round(value);
      Graph graph(device);
      const Shape target =
          shape.rank() == 4 ? Shape(sizes).with_image(1, sizes[2], sizes[3]) : Shape{sizes[0]};
      // The one label too many stands for a void such as 255.
      const Scored scored{.scores = floats(graph, Shape(sizes), values, dtype),
                          .labels = random_classes(graph, target, classes + 1, batch + 2),
                          .loss = {floats(graph, {}, {1})},
                          .ignored_label = ignored};
      breakdown.append(scored, tally.clock());
      tally.append(scored);
      Executable(graph, {}).run();
      count(values, scored.labels.tensor().values<std::int64_t>());
    }
    tallied = tally.read().accuracy;
    got = breakdown.read(0);
    std::ranges::sort(mistakes, std::greater(), &Mistake::severity);
  }

  void count(const Floats& values, const std::vector<std::int64_t>& truths) {
    for (std::int64_t image = 0; image < std::ssize(truths) / area; ++image, ++samples) {
      Mistake mistake{.sample = samples};
      const double labels_before = labels;
      const double correct_before = correct;
      for (std::int64_t pixel = 0; pixel < area; ++pixel) {
        const auto truth = static_cast<int>(truths[image * area + pixel]);
        if (truth == ignored || truth == classes) continue;
        const auto score = [&](int c) { return values[(image * classes + c) * area + pixel]; };
        std::vector<int> order(classes);
        std::ranges::iota(order, 0);
        std::ranges::sort(order, {}, [&](int c) { return std::pair(-score(c), c); });
        ++cells[{truth, order[0]}];
        ++labels;
        correct += order[0] == truth ? 1 : 0;
        in_top5 += std::ranges::find(order, truth) - order.begin() < 5 ? 1 : 0;
        double total = 0;
        for (const int c : order) total += std::exp(score(c) - score(order[0]));
        if (area == 1) mistake = {samples, truth, order[0], 1 / total};
      }
      const double wrong = labels - labels_before - (correct - correct_before);
      if (area > 1) mistake.severity = wrong / (labels - labels_before);
      if (wrong > 0) mistakes.push_back(mistake);
    }
  }

  void check() const {
    EXPECT_DOUBLE_EQ(tallied, correct / labels);
    EXPECT_DOUBLE_EQ(got.accuracy, correct / labels);
    EXPECT_EQ(got.top5_accuracy, area == 1 ? std::optional(in_top5 / labels) : std::nullopt);
    std::vector<Confusion> confusion;
    std::vector<std::array<std::int64_t, 3>> counts(classes);
    for (const auto& [pair, count] : cells) {
      if (area == 1 || classes <= 1024) confusion.push_back({pair.first, pair.second, count});
      counts[pair.first][0] += count;
      counts[pair.second][1] += count;
      counts[pair.first][2] += pair.first == pair.second ? count : 0;
    }
    EXPECT_EQ(got.confusion, confusion);
    for (std::int64_t c = 0; c < classes; ++c) {
      const ClassScore& score = got.classes[c];
      ASSERT_EQ(counts[c], (std::array{score.labels, score.predicted, score.correct})) << c;
    }
    ASSERT_EQ(got.mistakes.size(), std::min(mistakes.size(), Evaluation::most_mistakes));
    for (std::size_t i = 0; i < got.mistakes.size(); ++i) {
      const Mistake& mistake = got.mistakes[i];
      const auto same = std::ranges::find(mistakes, mistake.sample, &Mistake::sample);
      ASSERT_NE(same, mistakes.end());
      EXPECT_EQ(std::pair(mistake.truth, mistake.guess), std::pair(same->truth, same->guess));
      EXPECT_NEAR(mistake.severity / same->severity, 1, 1e-4);
      EXPECT_NEAR(mistake.severity / mistakes[i].severity, 1, 1e-4);
    }
  }

  std::int64_t classes;
  std::int64_t area;
  double tallied = 0;
  Evaluation got;
  std::int64_t samples = 0;
  double labels = 0;
  double correct = 0;
  double in_top5 = 0;
  std::map<std::pair<int, int>, std::int64_t> cells;
  std::vector<Mistake> mistakes;
};

TEST_P(Metrics, AgreeWithAPlainLoopOverImagesAndPixels) {
  for (const Shape& shape : std::vector<Shape>{{700, 2},
                                               {256, 10},
                                               {300, 33},
                                               {70, 1000},
                                               {5, 20000},
                                               {3, 11, 47, 51},
                                               {3, 2, 1, 7},
                                               {2, 70, 9, 33},
                                               {2, 1100, 5, 3}}) {
    for (const DType dtype : std::set{DType::f32, fastest_dtype(device())}) {
      SCOPED_TRACE((TensorType{shape, dtype}.str()));
      Case(device(), shape, dtype).check();
    }
  }
}

/// One mask of one row.
Evaluation evaluate_mask(Device device, const Floats& scores, const std::vector<double>& labels) {
  const auto width = std::ssize(labels);
  Graph graph(device);
  Breakdown breakdown({{}, 1}, 1, {});
  breakdown.append({.scores = floats(graph, {1, std::ssize(scores) / width, 1, width}, scores),
                    .labels = graph.constant(labels, {{1, 1, 1, width}, DType::i32}),
                    .loss = {},
                    .ignored_label = 255},
                   Tally::for_evaluation(device).clock());
  Executable(graph, {}).run();
  return breakdown.read(0);
}

TEST_P(Metrics, AClassThatNeverOccursIsLeftOutOfTheMean) {
  // The guesses are 0, 0, 1, 2 and 3.
  const Evaluation result = evaluate_mask(
      device(), {1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1}, {0, 1, 1, 1, 255});
  const auto ratios = [&](int c) {
    return std::array{result.classes[c].precision, result.classes[c].recall, result.classes[c].iou};
  };
  EXPECT_THAT(ratios(0), testing::ElementsAre(0.5, 1, 0.5));
  EXPECT_THAT(ratios(1), testing::ElementsAre(1, 1 / 3.0, 1 / 3.0));
  EXPECT_THAT(ratios(2), testing::ElementsAre(0, std::nullopt, 0));
  EXPECT_THAT(ratios(3), testing::Each(std::nullopt));
  EXPECT_DOUBLE_EQ(result.mean_iou.value_or(0), (0.5 + 1 / 3.0) / 3);
}

TEST_P(Metrics, NanNeverWins) {
  EXPECT_EQ(evaluate_mask(device(), {NAN, -1, -5, NAN}, {1, 0}).accuracy, 1);
  Graph graph(device());
  const Tally tally = Tally::for_training(device());
  tally.append({floats(graph, {2, 2}, {NAN, NAN, NAN, -1}),
                graph.constant(Floats{1, 1}, {{2}, DType::i32}),
                {floats(graph, {}, {1})}});
  Executable(graph, {}).run();
  EXPECT_EQ(tally.read().accuracy, 0.5);
}

TEST_P(Metrics, TheLossOfNoLabelsIsZero) {
  const Tally tally = Tally::for_evaluation(device());
  add_batch(tally, device(), 3, 0, 0.0F);
  EXPECT_EQ(tally.read().loss, 0);
}

TEST_P(Metrics, WeighsEachBatchByWhatItsMeanWasDividedBy) {
  Tally tally = Tally::for_evaluation(device());
  add_batch(tally, device(), 3, 1);
  add_batch(tally, device(), 1, 5);
  EXPECT_EQ(tally.read().loss, 2);
  tally.reset();
  add_batch(tally, device(), 3, 1, 0.5F);
  add_batch(tally, device(), 1, 5, 1.5F);
  EXPECT_EQ(tally.read().loss, 4);
  tally.reset();
  add_batch(tally, device(), 3, 1, {}, true);
  add_batch(tally, device(), 1, 5, {}, true);
  EXPECT_EQ(tally.read().loss, 1.5);
}

TEST_P(Metrics, OnlyTrainingLeavesOutALossThatIsNotFinite) {
  const Tally training = Tally::for_training(device());
  const Tally evaluation = Tally::for_evaluation(device());
  for (const Tally& tally : {training, evaluation}) {
    add_batch(tally, device(), 3, 2);
    add_batch(tally, device(), 3, NAN);
  }
  EXPECT_EQ(training.read().loss, 2);
  EXPECT_TRUE(std::isnan(evaluation.read().loss));
}

}  // namespace
}  // namespace wick::test
