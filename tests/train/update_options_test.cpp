// Groups, clipping, accumulation and averaging, from the config to the saved weights, against
// softmax regression worked out here in double precision.

#include <cmath>
#include <numeric>

#include "io/safetensors.h"
#include "support/training.h"

namespace wick::test {
namespace {

constexpr std::size_t images = 200;
constexpr std::size_t pixels = 64;
constexpr std::size_t classes = 4;
/// The weight's rows, then the bias.
constexpr std::size_t first_bias = classes * pixels;
using Vector = std::vector<double>;

class UpdateOptionsInConfig : public OnTask {
 protected:
  UpdateOptionsInConfig() {
    folder.write_task();
    const Floats start = random_floats(first_bias + classes, 1, -0.1F, 0.1F);
    w.assign_range(start);
    write_safetensors(folder / "start",
                      {{},
                       {{"fc.weight", {{classes, pixels}, part(w, 0, first_bias)}},
                        {"fc.bias", {{classes}, part(w, first_bias, w.size())}}}});
    common = {R"(model=[{"type":"flatten"},{"type":"linear","name":"fc","features":4}])",
              R"(optimizer={"type":"sgd","lr":0.1})",
              R"(schedule={"type":"constant"})",
              R"(train={"epochs":3,"batch_size":200,"precision":"fp32"})",
              "loss.type=cross_entropy",
              "data.mean=0.5",
              "data.std=0.25",
              start_from("start")};
  }

  static Floats part(const Vector& all, std::size_t begin, std::size_t end) {
    Floats values;
    for (std::size_t i = begin; i < end; ++i) values.push_back(static_cast<float>(all[i]));
    return values;
  }

  /// Of the mean loss over the whole training set, whose order therefore does not matter.
  Vector gradient() const {
    const std::string bytes = contents_of(folder / "data/train-images-idx3-ubyte").substr(16);
    Vector total(w.size());
    for (std::size_t image = 0; image < images; ++image) {
      const auto x = [&](std::size_t at) {
        return (static_cast<unsigned char>(bytes[image * pixels + at]) / 255.0 - 0.5) / 0.25;
      };
      Vector odds(w.begin() + first_bias, w.end());
      for (std::size_t i = 0; i < first_bias; ++i) odds[i / pixels] += w[i] * x(i % pixels);
      for (double& each : odds) each = std::exp(each);
      for (std::size_t c = 0; c < classes; ++c) {
        const double error =
            odds[c] / std::reduce(odds.begin(), odds.end()) - (c == image % classes ? 1 : 0);
        for (std::size_t at = 0; at < pixels; ++at)
          total[c * pixels + at] += error * x(at) / images;
        total[first_bias + c] += error / images;
      }
    }
    return total;
  }

  void descend(double rate, double clip_norm = INFINITY) {
    const Vector g = gradient();
    const double norm = std::sqrt(std::inner_product(g.begin(), g.end(), g.begin(), 0.0));
    for (std::size_t i = 0; i < w.size(); ++i) {
      w[i] -= rate * g[i] * std::min(1.0, clip_norm / (norm + 1e-6));
    }
  }

  static void expect_weights(Tensors got, const Vector& want) {
    EXPECT_TRUE(all_close(got["fc.weight"], part(want, 0, first_bias)));
    EXPECT_TRUE(all_close(got["fc.bias"], part(want, first_bias, want.size())));
  }

  Vector w;
};

WICK_ON_BOTH_DEVICES(UpdateOptionsInConfig);

TEST_P(UpdateOptionsInConfig, AGroupInheritsWhatItDoesNotSet) {
  Vector velocity(w.size());
  for (int step = 0; step < 3; ++step) {
    const Vector g = gradient();
    for (std::size_t i = 0; i < w.size(); ++i) {
      velocity[i] = 0.9 * velocity[i] + g[i] + (i < first_bias ? 0.2 * w[i] : 0);
      w[i] -= (i < first_bias ? 0.1 : 0.7) * velocity[i];
    }
  }
  expect_weights(tensors({"optimizer.momentum=0.9", "optimizer.weight_decay=0.2",
                          R"(optimizer.groups=[{"match":"*.bias","lr":0.7,"weight_decay":0}])"}),
                 w);
}

// AdamW's first step is the rate times the gradient's sign, after its default decay of 0.01.
TEST_P(UpdateOptionsInConfig, AGroupOfAnotherTypeStartsFromItsDefaults) {
  const Vector g = gradient();
  for (std::size_t i = 0; i < w.size(); ++i) {
    w[i] -= i < first_bias ? 0.1 * (g[i] + 0.5 * w[i])
                           : 1e-3 * (0.01 * w[i] + std::copysign(1.0, g[i]));
  }
  expect_weights(tensors({"train.epochs=1", "optimizer.weight_decay=0.5",
                          R"(optimizer.groups=[{"match":["fc.b*"],"type":"adamw"}])"}),
                 w);
}

TEST_P(UpdateOptionsInConfig, ClippingScalesAllGradientsTogether) {
  EXPECT_EQ(tensors({"train.clip_norm=1000"}), tensors({}));
  for (int step = 0; step < 3; ++step) descend(0.1, 0.2);
  expect_weights(tensors({"train.clip_norm=0.2"}), w);
}

TEST_P(UpdateOptionsInConfig, AccumulatedQuartersEqualTheWholeAndTheScheduleCountsUpdates) {
  for (int update = 0; update < 3; ++update) descend(0.1 * (1 - update / 3.0), 2);
  expect_weights(tensors({"train.batch_size=50", "train.accumulate=4", "schedule.type=linear",
                          "train.clip_norm=2"}),
                 w);
  EXPECT_EQ(epochs.back().step, 12);
}

TEST_P(UpdateOptionsInConfig, AccumulationRunsOnAcrossEpochsAndTheLastStepAlwaysUpdates) {
  descend(0.1);
  descend(0.1 / 2);
  expect_weights(tensors({"train.accumulate=2"}), w);
}

TEST_P(UpdateOptionsInConfig, TheAverageIsEvaluatedAndSavedButNotTrained) {
  descend(0.1);
  Vector average = w;
  for (int step = 1; step < 3; ++step) {
    descend(0.1);
    for (std::size_t i = 0; i < w.size(); ++i) average[i] = 0.3 * average[i] + 0.7 * w[i];
  }
  const TrainResult result = run({"train.average_decay=0.3"}, "run");
  Model saved = Model::load(result.folder, {.device = device().str()});
  EXPECT_NEAR(evaluate(saved).loss, epochs.back().evaluation.value_or(Evaluation{}).loss, 1e-6);
  expect_weights(tensors_of(std::move(saved)), average);
}

}  // namespace
}  // namespace wick::test
