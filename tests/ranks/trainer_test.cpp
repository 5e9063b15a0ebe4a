#include <print>

#include "support/resumable.h"
#include "support/thread_ranks.h"
#include "support/training.h"

namespace wick::test {
namespace {

using testing::HasSubstr;

class SharedRun : public testing::Test {
 protected:
  /// Rank 1 alone asks to stop after `epochs`, if that is given.
  std::vector<Tensors> run(int count, const std::string& out, std::int64_t epochs = 0) {
    return results_of_ranks(count, [&](const Ranks& ranks) {
      const auto stops = [&](const Progress& progress) {
        return ranks.rank() == 1 && progress.epoch == epochs;
      };
      TrainResult result = train(config, {.device = "cpu",
                                          .out = folder / out,
                                          .stop_when = stops,
                                          .resume = true,
                                          .checkpoint_seconds = 0,
                                          .ranks = ranks});
      EXPECT_EQ(result.stopped, epochs > 0);
      EXPECT_EQ(result.folder.empty(), !ranks.leads());
      return tensors_of(std::move(result.model));
    });
  }

  Scratch folder;
  Config config = load_config(write_stateful_task(folder), {"train.sync_batch_norm=true"});
};

TEST_F(SharedRun, StopsTogetherAndResumesToTheSameBits) {
  const Tensors unbroken = run(3, "unbroken")[0];
  run(3, "run", 2);
  EXPECT_EQ(metrics_of(folder / "run").size(), 1);
  EXPECT_THAT(run(3, "run"), testing::Each(unbroken));
  expect_same_ending(folder / "run", folder / "unbroken");
}

TEST_F(SharedRun, ResumesAmongAnyNumberOfRanks) {
  config = folder.task({"train.sync_batch_norm=true", "train.epochs=4"});
  const Tensors alone = run(1, "alone")[0];
  run(2, "run", 1);
  run(3, "run", 3);
  const Tensors resumed = run(1, "run")[0];
  for (const auto& [name, values] : alone) EXPECT_TRUE(all_close(resumed.at(name), values)) << name;
  EXPECT_EQ(metrics_of(folder / "run").size(), 4);
}

TEST_F(SharedRun, AllRanksGetTheSameRefusal) {
  const auto messages = [&](const Overrides& of_second, const std::string& out = {}) {
    const std::array configs{folder.task(), folder.task(of_second)};
    return results_of_ranks(2, [&](const Ranks& ranks) -> std::string {
      try {
        train(configs.at(ranks.rank()),
              {.device = "cpu", .out = out.empty() ? "" : folder / out, .ranks = ranks});
      } catch (const InputError& error) {
        return error.what();
      }
      return {};
    });
  };
  EXPECT_THAT(messages({"optimizer.lr=5"}), testing::Each(HasSubstr("have different configs")));
  EXPECT_THAT(messages({"data.validation=0.5"}), testing::Each(HasSubstr("have different data")));
  EXPECT_THAT(messages({}, "data"), testing::Each(HasSubstr("this is in use")));
}

TEST_F(SharedRun, AllRanksNameTheLayerThatDiverged) {
  config = folder.task({"optimizer.lr=1e30", "train.epochs=6"});
  on_ranks(3, [&](const Ranks& ranks) {
    EXPECT_THAT([&] { train(config, {.device = "cpu", .ranks = ranks}); },
                testing::ThrowsMessage<Error>(HasSubstr("pass of the layer")));
  });
}

// Without mpirun, MPI's world is this process alone.
TEST_F(SharedRun, AProgramJoinsByItself) {
  if (!Ranks::are_supported()) GTEST_SKIP() << "built without MPI";
  const wick::Ranks ranks = wick::Ranks::join();
  const wick::TrainResult result = wick::train(config, {.device = "cpu", .ranks = ranks});
  if (ranks.leads()) std::println("{}", wick::to_json(result));
  EXPECT_EQ(result.progress.loss, train(config, {.device = "cpu"}).progress.loss);
}

}  // namespace
}  // namespace wick::test
