// Builds a network in code and trains it on pictures in memory: first with wick's loop, then with
// its own.

#include <wick/wick.h>

#include <print>
#include <random>

namespace {

struct Pictures {
  std::vector<wick::Image> images;
  std::vector<std::int32_t> labels;
};

/// Noise, with a bright row in class 0 and a bright column in class 1.
Pictures draw(int count, std::mt19937& random) {
  Pictures all;
  for (int i = 0; i < count; ++i) {
    wick::Image& image = all.images.emplace_back(wick::Image{{12, 12}, 1});
    const int label = all.labels.emplace_back(i % 2);
    const auto line = static_cast<int>(random() % 12);
    for (int at = 0; at < 12 * 12; ++at) {
      image.samples[at] = (label == 0 ? at / 12 : at % 12) == line ? 255 : random() % 128;
    }
  }
  return all;
}

wick::Config describe_network() {
  wick::ConfigBuilder net;
  net.add("conv", {{"channels", 8}, {"kernel", 3}, {"padding", 1}});
  const std::string shortcut = net.add("relu");
  net.add("conv", {{"channels", 8}, {"kernel", 3}, {"padding", 1}, {"bias", false}});
  const std::string branch = net.add("batch_norm");
  net.add("add", {}, {shortcut, branch});
  net.add("global_max_pool");
  net.add("flatten");
  net.add("linear", {{"features", 2}});
  net.set("data.size", {12, 12});
  net.set("data.channels", 1);
  net.set("train.batch_size", 32);
  return net.build();
}

void train_with_callbacks(const wick::Config& config, const Pictures& train, const Pictures& val) {
  const wick::TrainingData data{wick::samples_of(train.images, train.labels),
                                wick::samples_of(val.images, val.labels)};
  const auto is_good = [](const wick::Progress& progress) {
    return progress.validation && progress.validation->accuracy > 0.95;
  };
  wick::TrainResult result = wick::train_on(data, config, {.stop_when = is_good});
  std::println("accuracy {:g}", wick::evaluate(result.model, data.val).accuracy);
}

void train_step_by_step(const wick::Config& config, std::mt19937& random) {
  constexpr int steps = 100;
  wick::Learner learner(config, steps);
  for (int step = 1; step <= steps; ++step) {
    const Pictures batch = draw(32, random);
    learner.step(wick::samples_of(batch.images, batch.labels));
    if (step % 50 == 0) std::println("loss {:g}", learner.progress().loss);
  }
  learner.model().save("lines.safetensors");
}

}  // namespace

int main() try {
  std::mt19937 random(0);
  const wick::Config config = describe_network();
  const Pictures train = draw(640, random);
  train_with_callbacks(config, train, draw(200, random));
  train_step_by_step(config, random);
} catch (const std::exception& error) {
  std::println(stderr, "error: {}", error.what());
  return 1;
}
