#include "train/metrics/tally.h"

#include <algorithm>
#include <cmath>

#include "support/devices.h"
#include "support/values.h"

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

TEST_P(Metrics, CountsTheFirstLargestScoreOfEachRow) {
  constexpr std::int64_t rows = 700;
  for (const std::int64_t classes : {2, 10, 33, 100}) {
    for (const DType dtype : {DType::f32, fastest_dtype(device())}) {
      // Few distinct values, so that most rows have ties.
      Floats scores = random_floats(rows * classes, 1, -9, -1);
      for (float& score : scores) score = std::round(score);
      Graph graph(device());
      const Value labels = random_classes(graph, {rows}, classes, 2);
      const Tally tally = Tally::for_evaluation(device(), classes);
      tally.append({.scores = floats(graph, {rows, classes}, scores, dtype),
                    .labels = labels,
                    .loss = {floats(graph, {}, {1})},
                    .ignored_label = 1});
      Executable(graph, {}).run(2);

      std::vector confusion(classes, std::vector<std::int64_t>(classes));
      double correct = 0;
      double counted = 0;
      auto row = scores.begin();
      for (const std::int64_t label : labels.tensor().values<std::int64_t>()) {
        const auto guess = std::max_element(row, row + classes) - row;
        row += classes;
        if (label == 1) continue;
        confusion[label][guess] += 2;
        correct += guess == label ? 1 : 0;
        ++counted;
      }
      EXPECT_EQ(tally.confusion(), confusion);
      EXPECT_DOUBLE_EQ(tally.read().accuracy, correct / counted);
      EXPECT_EQ(tally.clock().values<std::int64_t>()[0], 2);
    }
  }
}

TEST_P(Metrics, WeighsEachBatchByWhatItsMeanWasDividedBy) {
  Tally tally = Tally::for_evaluation(device(), 2);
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
  const Tally evaluation = Tally::for_evaluation(device(), 2);
  for (const Tally& tally : {training, evaluation}) {
    add_batch(tally, device(), 3, 2);
    add_batch(tally, device(), 3, NAN);
  }
  EXPECT_EQ(training.read().loss, 2);
  EXPECT_TRUE(std::isnan(evaluation.read().loss));
}

}  // namespace
}  // namespace wick::test
