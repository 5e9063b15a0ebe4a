#include <chrono>
#include <numeric>

#include "io/image_files.h"
#include "support/pictures.h"
#include "support/training.h"
#include "train/batch/batch.h"

namespace wick::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

WICK_DEVICE_SUITE(Streaming);

TEST_P(Streaming, GivesTheSameWeightsAndFiguresAsResidentData) {
  const DataFolder folder;
  for (unsigned i = 0; i < 100; ++i) {
    const std::string split = i < 77 ? "train/" : "test/";
    const std::string name = std::to_string(i) + ".png";
    const std::string picture = text_of(encode_png(noise({12, 16}, 3, i)));
    Image mask = noise({12, 16}, 1, 1000 + i);
    for (std::uint8_t& label : mask.samples) label %= 4;
    folder.write("classes/" + split + std::to_string(i % 3) + "/" + name, picture);
    folder.write("data/" + split + "images/" + name, picture);
    folder.write("data/" + split + "masks/" + name, text_of(encode_png(mask)));
  }
  const std::string classes = "data.path=" + (folder / "classes").string();
  for (Config config :
       {folder.classifier(3, {classes}),
        folder.classifier(3, {classes, "data.size=8", "data.validation=0.1",
                              R"(augment={"resized_crop": [0.3, 1], "mixup": 1, "hue": 0.1})"}),
        folder.segmenter(3, {"loss.ignore_index=3", R"(augment={"crop": 2, "flip": true})"})}) {
    // Many laps of the ring, whose halves end in the middle of epochs.
    config.train.batch_size = 2;
    config.train.epochs = 5;
    config.train.compile.choose_variant = untimed().choose_variant;
    const auto run = [&](const char* storage) {
      config.data.storage = storage;
      TrainResult result = train(config, {.device = device().str()});
      EXPECT_EQ(result.split, "test");
      return std::pair(to_json(result.evaluation.value_or(Evaluation())),
                       tensors_of(std::move(result.model)));
    };
    EXPECT_EQ(run("stream"), run("device")) << to_json(config);
  }
}

TEST_P(Streaming, FollowsTheClockWhereverItIs) {
  std::vector<std::uint8_t> pixels(50);
  std::ranges::iota(pixels, 0);
  DeviceSplit data({{50, 1, 1, 1}, pixels, {pixels.begin(), pixels.end()}}, {{0}, {1 / 255.0}},
                   device(), {"stream", 4});
  ASSERT_TRUE(data.streams());
  Tensor clock({{2}, DType::i64}, device());
  Graph graph(device());
  const BatchOrder order{4, 12, 0, true};
  const Batch batch = data.gather(graph.bind(clock), order, DType::f32);
  Executable executable(graph, {batch.images, batch.labels});
  for (const std::int64_t step : {1000, 0, 31, 32, 64, 63}) {
    clock.assign<std::int64_t>({step, step % 3});
    data.run(executable, order, clock, 1);
    EXPECT_TRUE(all_close(executable.output(0).values(), executable.output(1).values())) << step;
  }
}

class DecodedCache : public testing::Test {
 protected:
  DecodedCache() {
    folder.write("data/a/1.png", flat_png(1));
    folder.write("data/b/2.png", flat_png(2));
  }

  Split load(const std::string& size = "4") const {
    return folder.load(2, {"data.storage=stream", "data.size=" + size}).data.train;
  }

  std::vector<fs::path> caches() const {
    std::vector<fs::path> files;
    for (const auto& entry : fs::directory_iterator(folder / "cache/wick/data")) {
      if (entry.path().extension() != ".lock") files.push_back(entry.path());
    }
    return files;
  }

  DataFolder folder;
};

TEST_F(DecodedCache, IsKeptUntilFilesOrSettingsChange) {
  const Split first = load();
  const fs::path cache = caches().at(0);
  const auto long_ago = last_write_time(cache) - std::chrono::hours(1);
  last_write_time(cache, long_ago);
  EXPECT_THAT(values_of(load()), ElementsAre(1, 2));
  EXPECT_EQ(last_write_time(cache), long_ago);

  last_write_time(folder.write("data/a/1.png", flat_png(9)), long_ago);
  EXPECT_THAT(values_of(load()), ElementsAre(9, 2));
  fs::rename(folder / "data/a", folder / "data/c");
  EXPECT_THAT(values_of(load()), ElementsAre(2, 9));
  EXPECT_EQ(load("[2,8]").image(1).size, (ImageSize{2, 8}));
  EXPECT_THAT(caches(), ElementsAre(cache));
  EXPECT_THAT(values_of(first), ElementsAre(1, 2));
}

TEST_F(DecodedCache, IsNeverUsedHalfWritten) {
  load();
  const fs::path cache = caches().at(0);
  resize_file(cache, file_size(cache) - 1);
  copy_file(cache, cache.string() + ".part");
  EXPECT_THAT(values_of(load()), ElementsAre(1, 2));
  EXPECT_THAT(caches(), ElementsAre(cache));

  folder.write("data/a/3.png", "no picture");
  EXPECT_THAT([&] { load(); }, refuses("3.png"));
  EXPECT_THAT(caches(), ElementsAre());
}

TEST_F(DecodedCache, IsDoneWithoutIfItCannotBeWritten) {
  folder.write("cache", "a file in the folder's place");
  EXPECT_THAT(values_of(load()), ElementsAre(1, 2));
}

}  // namespace
}  // namespace wick::test
