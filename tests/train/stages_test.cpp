// What changes in the course of a run: each group's rate, freezing, and the images' size.

#include "support/training.h"
#include "train/step.h"
#include "wick/measure.h"

namespace wick::test {
namespace {

class Staged : public OnTask {
 protected:
  Staged() { common = {"train.epochs=4", R"(schedule={"type":"constant"})"}; }

  static std::string groups(const std::string& settings) {
    return R"(optimizer.groups=[{"match":"conv1.*",)" + settings + "}]";
  }

  /// Takes images of any size.
  Config convolutional(const Overrides& overrides) {
    Overrides all{R"(model=[{"type":"conv","channels":4,"kernel":3,"padding":1},
                            {"type":"global_avg_pool"},{"type":"flatten"},{"type":"log_softmax"}])"};
    all.append_range(overrides);
    return config(all);
  }
};
WICK_ON_BOTH_DEVICES(Staged);

TEST_P(Staged, AGroupStopsAtItsFreezingStepAndTheRestGoOn) {
  Tensors half = tensors({"train.epochs=2"});
  Tensors frozen = tensors({groups(R"("freeze_after":0.5)")});
  EXPECT_EQ(frozen["conv1.weight"], half["conv1.weight"]);
  EXPECT_NE(frozen["conv2.weight"], half["conv2.weight"]);
}

TEST_P(Staged, OnlyAShareOfZeroNeverTrains) {
  EXPECT_NE(tensors({groups(R"("freeze_after":0.001)")})["conv1.weight"],
            tensors({groups(R"("freeze_after":0)")})["conv1.weight"]);
  EXPECT_THAT([&] { run({R"(optimizer.groups=[{"match":"*","freeze_after":0}])"}); },
              refuses("leaves nothing to train"));
}

TEST_P(Staged, AGroupsScheduleEndsWhereItFreezes) {
  const std::string falling = R"("schedule":{"type":"linear"})";
  Tensors half = tensors({"train.epochs=2", groups(falling)});
  EXPECT_EQ(tensors({groups(falling + R"(,"freeze_after":0.5)")})["conv1.weight"],
            half["conv1.weight"]);
  EXPECT_NE(tensors({"train.epochs=2"})["conv1.weight"], half["conv1.weight"]);
}

TEST_P(Staged, GroupsWithOneScheduleEachTrainAsThatScheduleDoes) {
  const std::string schedule = R"({"type":"cosine","warmup":0.3})";
  EXPECT_EQ(tensors({R"(optimizer.groups=[{"match":"*","schedule":)" + schedule + "}]"}),
            tensors({"schedule=" + schedule}));
}

TEST(Schedules, PolynomialFallsByItsPowerAfterTheWarmUp) {
  const ScheduleDefinition schedule = builtin_registry().schedules.at("polynomial");
  const Options options = schedule.resolve({{"power", 2.0}, {"final", 0.2}, {"warmup", 0.2}});
  EXPECT_DOUBLE_EQ(schedule.factor(10, 100, options), 0.5);
  EXPECT_DOUBLE_EQ(schedule.factor(20, 100, options), 1);
  EXPECT_DOUBLE_EQ(schedule.factor(60, 100, options), 0.2 + 0.8 * 0.25);
}

TEST_P(Staged, AFrozenGroupsGradientIsNotComputed) {
  const Config settings = check(config({groups(R"("freeze_after":0.3)")})).config;
  Parameters parameters(device(), DType::f32, 0);
  const Split split({16, 1, 8, 8}, std::vector<std::uint8_t>(1024), std::vector<std::int32_t>(16));
  TrainingStep step(settings, parameters, {split, {}, device()}, {.batch_size = 16}, 10);
  EXPECT_THAT(step.updater().freezing_steps(), testing::ElementsAre(3));
  const auto flops = [&](int first) {
    return estimate_cost(*step.graph_for({8, 8}, first), {}).flops;
  };
  EXPECT_EQ(flops(2) - flops(3), 2 * 16 * 8 * 64 * 9);
}

TEST_P(Staged, EachEpochHasItsOwnSize) {
  const auto losses = [&](const std::string& sizes) {
    std::vector<double> all;
    // At a rate of zero an epoch's loss depends on nothing but its images.
    train(convolutional({"optimizer.lr=0", "augment.sizes=" + sizes}),
          {.device = device().str(),
           .on_epoch = [&](const Progress& at) { all.push_back(at.loss); }});
    return all;
  };
  const auto full = losses("[8]");
  const auto tiny = losses("[3,3,3,3]");
  const auto medium = losses("[5,5,5,5,5,5]");
  EXPECT_NE(tiny[0], full[0]);
  EXPECT_NE(tiny[1], medium[1]);
  EXPECT_EQ(losses("[3,5,3]"), (std::vector{tiny[0], medium[1], tiny[2], full[3]}));
}

TEST_P(Staged, SizesThatTheModelCannotTakeAreRefusedAtOnce) {
  EXPECT_THAT([&] { check(config({"augment.sizes=[8,6]"})); },
              refuses(R"(with "sizes" of augment at 6x6)"));
  EXPECT_THAT([&] { check(convolutional({"augment.sizes=[9]"})); }, refuses("at most the height"));
}

}  // namespace
}  // namespace wick::test
