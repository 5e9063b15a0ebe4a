// Training that starts while its images are still being decoded.

#include <future>
#include <numeric>
#include <thread>

#include "io/data/arrivals.h"
#include "io/data/cache_file.h"
#include "io/image_files.h"
#include "support/pictures.h"
#include "support/training.h"
#include "train/fit.h"
#include "train/trainer.h"

namespace wick::test {
namespace {

constexpr std::int64_t sample_count = 64;

Image early_picture(std::int64_t sample) { return noise({4, 4}, 3, sample); }

struct EarlyTask {
  EarlyTask() { config.train.compile.choose_variant = untimed().choose_variant; }

  /// The sample that the first epoch takes last is ready only once the device is at work, and is
  /// then what `last` gives.
  TrainResult train_early(Device device, const std::function<Image(std::int64_t)>& last,
                          RunFolder* run) const {
    const Sampler sampler(training_order(config, sample_count), sample_count);
    const std::int64_t late = sampler({7, config.train.seed}, 7);
    std::promise<void> has_begun;
    const std::shared_future<void> begun = has_begun.get_future();
    std::atomic<int> calls = 0;
    TrainingData data{samples};
    data.train.image = [&](std::int64_t sample) {
      // The first call is for the cache's fingerprint.
      if (sample != late || calls++ == 0) return early_picture(sample);
      begun.wait();
      return last(sample);
    };
    Loading loading(config, data);
    const LoadedData loaded = loading.get_early();
    EXPECT_FALSE(loaded.data.train.is_complete());
    Model model(loaded.config, device, training_precision(config, device));
    const TrainOptions options;
    Trainer trainer(model, loaded.data, options, nullptr, 0);
    const std::jthread release([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      has_begun.set_value();
    });
    return trainer.run(run, {});
  }

  DataFolder folder;
  Config config = folder.classifier(
      2, {R"(data={"size": 4, "channels": 3, "mean": [0.5], "std": [0.2], "storage": "stream"})",
          R"(train={"epochs": 2, "batch_size": 8})"});
  Samples samples{sample_count, early_picture, [] {
                    std::vector<std::int32_t> labels(sample_count);
                    std::fill_n(labels.begin(), sample_count / 2, 1);
                    return labels;
                  }()};
};

WICK_DEVICE_SUITE(EarlyStart);

TEST_P(EarlyStart, GivesTheWeightsOfARunThatWaited) {
  EarlyTask task;
  TrainResult early = task.train_early(device(), early_picture, nullptr);
  task.config.data.storage = "device";
  TrainResult waited = train_on({task.samples}, task.config, {.device = device().str()});
  EXPECT_EQ(early.progress.loss, waited.progress.loss);
  EXPECT_EQ(tensors_of(std::move(early.model)), tensors_of(std::move(waited.model)));
}

TEST_P(EarlyStart, EndsWithABadFilesErrorAndWritesNothing) {
  const EarlyTask task;
  const DataFolder& folder = task.folder;
  RunFolder run({.out = folder / "run"});
  const auto broken = [](std::int64_t) -> Image { throw InputError("it is cut short"); };
  EXPECT_THAT([&] { task.train_early(device(), broken, &run); }, refuses("it is cut short"));
  EXPECT_FALSE(exists(folder / "run"));
}

TEST_P(EarlyStart, EachStepFindsItsSamplesOnTheDevice) {
  const Scratch folder;
  std::vector<std::uint8_t> pixels(sample_count);
  std::ranges::iota(pixels, 1);
  const std::vector<std::uint16_t> masks(pixels.begin(), pixels.end());
  Split split({sample_count, 1, 1, 1}, pixels, {}, masks);
  const auto arrivals = std::make_shared<Arrivals>(sample_count);
  const BatchOrder order{4, sample_count / 4, 0, true};

  CacheFile::obtain(folder / "file", 1, 3 * sample_count, [&](const auto& file, const auto& write) {
    split.store = std::make_shared<SampleStore>(SampleStore{.file = file, .arrivals = arrivals});
    const auto deliver = [&](std::int64_t sample) {
      write(sample, std::as_bytes(std::span(&pixels[sample], 1)));
      write(sample_count + 2 * sample, std::as_bytes(std::span(&masks[sample], 1)));
      arrivals->add(sample);
    };
    DeviceSplit data(split, {{0}, {1 / 255.0}}, device());
    Tensor clock({{2}, DType::i64}, device());
    Graph graph(device());
    const Batch batch = data.gather(graph.bind(clock), order, DType::f32);
    Executable executable(graph, {batch.images, batch.labels});
    for (std::int64_t step = 0; step < 2 * order.steps_per_epoch; ++step) {
      Floats wanted;
      for (Index slot = 0; slot < 4; ++slot) {
        const Index sample = Sampler(order, sample_count)({step, 0}, slot);
        wanted.push_back(pixels[sample]);
        if (step < 5) deliver(sample);
      }
      if (step == 5) {
        for (std::int64_t sample = 0; sample < sample_count; ++sample) deliver(sample);
        arrivals->close();
      }
      clock.assign<std::int64_t>({step, 0});
      data.run(executable, order, clock, 1);
      EXPECT_TRUE(all_close(executable.output(0).values(), wanted)) << step;
      EXPECT_EQ(executable.output(1).values(), wanted) << step;
    }
    return true;
  });
}

}  // namespace
}  // namespace wick::test
