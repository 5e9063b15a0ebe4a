#include "train/selection.h"

#include <algorithm>
#include <cmath>

#include "support/picture_tasks.h"
#include "support/training.h"

namespace wick::test {
namespace {

using testing::HasSubstr;

/// For each validation, whether it was the best so far; it ends where patience runs out.
std::string verdicts(const TrainConfig& config, const std::vector<Evaluation>& validations) {
  Selection selection(config);
  const Parameters none(Device::cpu(), DType::f32, 0);
  std::string marks;
  for (const Evaluation& validation : validations) {
    if (selection.is_out_of_patience()) break;
    marks += selection.consider(std::ssize(marks) + 1, validation, none) ? '+' : '-';
  }
  return marks;
}

TEST(BestEpoch, FollowsTheChosenFigureAndSettlesTiesByLoss) {
  const std::vector<Evaluation> figures{{0.9, NAN}, {0.5, 2}, {0.5, 2},   {0.5, 1},
                                        {0.4, 0.5}, {0.4, 3}, {0.6, 0.9}, {0.7, 0.1}};
  const auto by = [](const char* figure, std::int64_t patience) {
    TrainConfig config;
    config.keep_best = true;
    config.patience = patience;
    config.select_by = figure;
    return config;
  };
  EXPECT_EQ(verdicts(by("auto", 0), figures), "-+-+--++");
  EXPECT_EQ(verdicts(by("auto", 2), figures), "-+-+--");
  EXPECT_EQ(verdicts(by("loss", 3), figures), "-+-++--+");

  const std::vector<Evaluation> masks{{.accuracy = 0.9, .mean_iou = 0.3},
                                      {.accuracy = 0.8, .mean_iou = 0.4}};
  EXPECT_EQ(verdicts(by("auto", 0), masks), "++");
  EXPECT_EQ(verdicts(by("accuracy", 0), masks), "+-");
}

/// The rate rises all through the run, and with it a weight decay that wears the model away.
class Selecting : public OnTask {
 protected:
  Selecting() {
    common = {"data.validation=0.2", "train.epochs=6",           "schedule.warmup=1",
              "optimizer.lr=0.3",    "optimizer.weight_decay=3", "optimizer.momentum=0"};
  }

  static double loss_of(const Progress& epoch) {
    return epoch.validation.value_or(Evaluation{}).loss;
  }
  const Progress& best() const { return *std::ranges::min_element(epochs, {}, loss_of); }
  void remove_test_split() const {
    folder.write_task();
    for (const char* name : {"images-idx3", "labels-idx1"}) {
      remove(folder / ("data/t10k-" + std::string(name) + "-ubyte"));
    }
  }
};

WICK_ON_BOTH_DEVICES(Selecting);

TEST_P(Selecting, EpochsAreValidatedAndOnlyTheSavedModelIsTested) {
  const TrainResult result = run({"train.keep_best=true", "train.select_by=loss"}, "run");
  EXPECT_EQ(result.epoch, best().epoch);
  EXPECT_EQ(result.split, "test");
  Model saved = Model::load(result.folder, {.device = device().str()});
  const Evaluation tested = result.evaluation.value_or(Evaluation{});
  EXPECT_EQ(tested.samples, 70);
  EXPECT_NEAR(evaluate(saved).loss, tested.loss, 0.01);
  EXPECT_THAT(contents_of(folder / "run/metrics.jsonl"),
              testing::AllOf(HasSubstr("val_accuracy"), HasSubstr(R"("best":true)"),
                             testing::Not(HasSubstr("test_"))));

  remove_test_split();
  EXPECT_EQ(tensors({"train.keep_best=true", "train.select_by=loss"}),
            tensors_of(std::move(saved)));
}

TEST_P(Selecting, TheBestWeightsComeBack) {
  remove_test_split();
  for (const char* average : {"train.average_decay=null", "train.average_decay=0.5"}) {
    const TrainResult result = run({"train.keep_best=true", "train.select_by=loss", average});
    ASSERT_LT(best().epoch, 6);
    EXPECT_EQ(result.epoch, best().epoch);
    EXPECT_EQ(result.split, "val");
    EXPECT_EQ(result.evaluation.value_or(Evaluation{}).loss, loss_of(best()));
  }
  const TrainResult last = run();
  EXPECT_EQ(last.evaluation.value_or(Evaluation{}).loss, loss_of(epochs.at(5)));
}

TEST_P(Selecting, PatienceCountsValidations) {
  common.insert(common.end(), {"optimizer.lr=0", "train.freeze=bn1.*", "train.epochs=50",
                               "train.patience=2", "train.eval_every=3"});
  const TrainResult result = run({}, "run");
  EXPECT_EQ(epochs.size(), 9);
  EXPECT_EQ(result.epoch, 3);
  EXPECT_EQ(run({"train.keep_best=false"}).epoch, 9);
  const TrainConfig resolved = load_config(folder / "run/config.json").train;
  EXPECT_TRUE(resolved.keep_best && resolved.patience == 2);
}

TEST_P(Selecting, ARunThatDivergesStillSavesItsBest) {
  const Overrides blows_up{"train.keep_best=true", "train.epochs=1000", "optimizer.lr=100",
                           "optimizer.weight_decay=10"};
  EXPECT_THAT([&] { run(blows_up, "run"); },
              testing::ThrowsMessage<Error>(HasSubstr("The best model until then")));
  Model saved = Model::load(folder / "run", {.device = device().str()});
  EXPECT_TRUE(std::isfinite(evaluate(saved).loss));
}

TEST_P(Selecting, MeanIouIsRecordedAndNeedsMasks) {
  const Overrides by_iou{"data.validation=0.25", "train.patience=1", "train.select_by=mean_iou"};
  train(load_config(write_mask_task(folder), by_iou), {device().str(), folder / "run"});
  EXPECT_THAT(contents_of(folder / "run/metrics.jsonl"), HasSubstr("val_mean_iou"));
  EXPECT_THAT([&] { run(by_iou); }, refuses("no masks"));
}

}  // namespace
}  // namespace wick::test
