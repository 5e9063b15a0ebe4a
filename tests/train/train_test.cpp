#include "wick/train.h"

#include <algorithm>

#include "support/devices.h"
#include "support/scratch.h"
#include "support/values.h"
#include "train/data/load.h"
#include "wick/measure.h"

namespace wick::test {
namespace {

using testing::HasSubstr;
using Overrides = std::vector<std::string>;

Floats weights_of(Model& model) {
  Floats all;
  for (const Parameter& parameter : model.parameters().all()) {
    std::ranges::copy(parameter.values(), std::back_inserter(all));
  }
  return all;
}

class Training : public OnDevice {
 protected:
  TrainResult run(const Overrides& overrides = {}, const std::string& out = {}) const {
    Config config = folder.task(overrides);
    config.train.compile.choose_variant = untimed().choose_variant;
    return train(config, {.device = device().str(), .out = out.empty() ? "" : folder / out});
  }

  Floats weights(const Overrides& overrides) const {
    TrainResult result = run(overrides);
    return weights_of(result.model);
  }

  Scratch folder;
};

INSTANTIATE_TEST_SUITE_P(, Training, testing::Values(Device::cpu(), Device::cuda()), device_suffix);

TEST_P(Training, LearnsAndReportsEachEpoch) {
  std::vector<Progress> epochs;
  std::int64_t last_step = 0;
  const TrainResult result =
      train(folder.task({"train.eval_every=2"}),
            {.device = device().str(),
             .on_progress = [&](const Progress& progress) { last_step = progress.step; },
             .on_epoch = [&](const Progress& progress) { epochs.push_back(progress); }});
  ASSERT_EQ(epochs.size(), 3);
  EXPECT_EQ(epochs[0].step, 200 / 16);
  EXPECT_EQ(last_step, 3 * (200 / 16));
  EXPECT_FALSE(epochs[0].evaluation);
  EXPECT_TRUE(epochs[1].evaluation && epochs[2].evaluation);
  EXPECT_LT(epochs[2].loss, epochs[0].loss / 2);
  EXPECT_GT(epochs[2].accuracy, 0.9);
  EXPECT_GT(result.evaluation.value_or(Evaluation{}).accuracy, 0.9);
  EXPECT_EQ(result.progress.skipped_steps, 0);
}

TEST_P(Training, TheSeedDecidesEveryBit) {
  const Floats first = weights({"train.seed=1"});
  EXPECT_EQ(weights({"train.seed=1"}), first);
  EXPECT_NE(weights({"train.seed=2"}), first);
}

TEST_P(Training, SwitchesChangeNothing) {
  const Floats usual = weights({});
  EXPECT_EQ(weights({"train.reuse_memory=false"}), usual);
  EXPECT_EQ(weights({"train.capture=false"}), usual);
  EXPECT_EQ(weights({"train.eval_every=0"}), usual);
}

// Fused kernels round in other places. Max pooling keeps that from changing a random draw.
TEST_P(Training, FusionChangesOnlyTheRounding) {
  Overrides plain{"train.precision=fp32", "train.epochs=1", "model.pool.type=max_pool"};
  const Floats fused = weights(plain);
  plain.emplace_back("train.fuse=false");
  EXPECT_TRUE(all_close(weights(plain), fused, 1e-4));
}

TEST_P(Training, EvaluationCountsEverySampleOnce) {
  TrainResult result = run({"train.precision=fp32", "train.epochs=1", "loss.weight=[1,2,3,4]"});
  const Split test = load_evaluation_split(result.model.config());
  const DataConfig& data = result.model.config().data;
  Floats pixels;
  for (const int pixel : test.store->pixels) {
    pixels.push_back(static_cast<float>((pixel / 255.0 - data.mean[0]) / data.deviation[0]));
  }
  const Floats outputs = result.model.run(Tensor::from(pixels, {test.shape, DType::f32})).values();

  std::vector confusion(4, std::vector<std::int64_t>(4));
  double loss = 0;
  double weight = 0;
  auto row = outputs.begin();
  for (const int label : test.labels) {
    ++confusion[label][std::max_element(row, row + 4) - row];
    loss -= (label + 1.0) * row[label];
    weight += label + 1;
    row += 4;
  }
  const Evaluation evaluation = evaluate(result.model);
  EXPECT_EQ(evaluation.samples, 70);
  for (const auto& [truth, guess, count] : evaluation.confusion) confusion[truth][guess] -= count;
  EXPECT_THAT(confusion, testing::Each(testing::Each(0)));
  EXPECT_NEAR(evaluation.loss, loss / weight, 1e-5);
}

TEST_P(Training, TheSavedModelReproducesTheFinalFigure) {
  for (const std::string precision : {"auto", "fp32"}) {
    TrainResult result = train(folder.task({"train.precision=" + precision}),
                               {.device = device().str(), .out = folder / precision});
    Model loaded = Model::load(result.folder, {.device = device().str()});
    EXPECT_EQ(weights_of(loaded), weights_of(result.model));
    EXPECT_EQ(to_json(evaluate(loaded)), to_json(result.evaluation.value_or(Evaluation{})));
    Model on_cpu = Model::load(result.folder, {.device = "cpu"});
    EXPECT_NEAR(evaluate(on_cpu).loss, evaluate(loaded).loss, 0.02);
  }
}

TEST_P(Training, TheResolvedConfigTrainsTheSameModel) {
  TrainResult first = train(folder.task(), {.device = device().str(), .out = folder / "run"});
  TrainResult again = train(load_config(folder / "run/config.json"), {.device = device().str()});
  EXPECT_EQ(weights_of(again.model), weights_of(first.model));
  const std::string metrics = contents_of(folder / "run/metrics.jsonl");
  EXPECT_EQ(std::ranges::count(metrics, '\n'), 3);
  EXPECT_THAT(metrics, testing::EndsWith(to_json(first.progress) + "\n"));
}

TEST_P(Training, ShrinksTheBatchButNeverToOneValueForAChannel) {
  EXPECT_EQ(run({"train.batch_size=1000"}).progress.steps, 3);
  folder.write_split("train", 1);
  EXPECT_THAT([&] { run({"model.conv1.kernel=10", "model.pool.kernel=1"}); },
              refuses("model[1]: the input of batch_norm in training"));
}

TEST_P(Training, StopsWhenStepsKeepBeingSkipped) {
  EXPECT_THAT([&] { run({"optimizer.lr=1e30", "train.epochs=100000"}, "run"); },
              testing::ThrowsMessage<Error>(HasSubstr("training diverged")));
  EXPECT_FALSE(exists(folder / "run/model.safetensors"));
}

TEST_P(Training, BenchTimesTheWholeStepWithoutData) {
  const Config config = folder.task({"data.path=none", "data.size=8", "data.channels=1"});
  const BenchReport report =
      bench(config, {.device = device().str(), .profile = true, .seconds_per_run = 0});
  EXPECT_GT(report.step_ms, 0);
  ASSERT_FALSE(report.kernels.empty());
  EXPECT_EQ(report.kernels.front().op, "gather");
  EXPECT_EQ(report.kernels.back().scope, "optimizer");
  // One velocity for each weight, and a few counters.
  EXPECT_NEAR(report.memory.optimizer, 4.0 * check(config, false).parameters, 64);
}

TEST(TrainingData, MustFitTheConfig) {
  const Scratch folder;
  const auto attempt = [&](const Overrides& overrides) {
    return [&folder, overrides] {
      train(folder.task(overrides), {.device = "cpu", .out = folder / "run"});
    };
  };
  EXPECT_THAT(attempt({"model.fc.features=3"}),
              refuses("idx3-ubyte[3] has the label 3, but labels must be 0 to 2"));
  EXPECT_THAT(attempt({"data.size=[8,10]"}), refuses("the images are 1x8x8"));
  EXPECT_THAT(attempt({"data.channels=3"}), refuses("is for 3x8x8"));
  EXPECT_THAT(attempt({"train.precision=bf16"}), refuses("cpu cannot compute in \"bf16\""));
  EXPECT_THAT(attempt({"train.epochs=1e7"}), refuses("the limit is 100000000"));
  EXPECT_NO_THROW(check(folder.task({"model.fc.features=3", "loss.ignore_index=3"})));
  folder.write("data/t10k-images-idx3-ubyte", idx({70, 1, 1}, std::string(70, 0)));
  EXPECT_THAT(attempt({}), refuses("t10k-images-idx3-ubyte: the images are 1x1x1"));
  EXPECT_FALSE(exists(folder / "run"));
}

TEST(RunFolder, IsNeverOverwritten) {
  const Scratch folder;
  const Config config = folder.task({"train.epochs=1"});
  folder.write("run/notes.txt", "mine");
  EXPECT_THAT([&] { train(config, {"cpu", folder / "run"}); }, refuses("new or empty folder"));
  EXPECT_EQ(train(config, {"cpu", folder / "run", true}).folder, folder / "run-2");
  EXPECT_EQ(train(config, {"cpu", folder / "run", true}).folder, folder / "run-3");
  create_directory(folder / "empty");
  EXPECT_TRUE(exists(train(config, {"cpu", folder / "empty"}).folder / "model.safetensors"));
}

}  // namespace
}  // namespace wick::test
