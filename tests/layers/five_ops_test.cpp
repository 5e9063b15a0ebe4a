// The faults of the five ops' Torch7 kernels, and their other edges. Skew's are in skew_test.cpp.

#include <cmath>
#include <ranges>

#include "support/devices.h"
#include "support/net.h"
#include "wick/autograd.h"
#include "wick/ops.h"

namespace wick::test {
namespace {

WICK_DEVICE_SUITE(LogSoftmax);

TEST_P(LogSoftmax, KeepsTheLogarithmBesideAHugeMax) {
  Graph graph(device());
  EXPECT_TRUE(
      all_close(evaluate(log_softmax(floats(graph, {2}, {1e8, 1e8}))), Floats(2, -std::log(2.0F))));
}

TEST_P(LogSoftmax, LeavesItsInputAndTheIncomingGradientAlone) {
  Graph graph(device());
  const Value x = random_value(graph, {2, 5, 3, 3}, 1);
  const Value dy = random_value(graph, x.shape(), 2);
  const auto before = evaluate({x, dy});
  const Value y = log_softmax(x);
  evaluate({y, gradients(y, {x}, dy)[0]});
  EXPECT_EQ(evaluate({x, dy}), before);
}

TEST_P(LogSoftmax, GivesTheConstantsGradientToTheFirstLargestChannel) {
  Graph graph(device());
  const Value x = floats(graph, {3}, {-INFINITY, 4, 4});
  const Value dx = gradients(log_softmax(x, 0), {x}, floats(graph, {3}, {0, 1, 2}))[0];
  EXPECT_TRUE(all_close(evaluate(dx), {0, -1, 1}));
}

TEST_P(LogSoftmax, LeavesNanChannelsOut) {
  Graph graph(device());
  const float half = -std::log(2.0F);
  EXPECT_TRUE(all_close(evaluate(log_softmax(floats(graph, {4}, {NAN, 3, -INFINITY, 3}))),
                        {NAN, half, -INFINITY, half}));
}

TEST_P(LogSoftmax, HasAGradientBesideHugeInfiniteAndNanChannels) {
  Graph graph(device());
  const Value x = floats(graph, {4}, {NAN, 1e8, -INFINITY, 1e8});
  const Value dx = gradients(log_softmax(x), {x}, floats(graph, {4}, {1, 2, 3, 4}))[0];
  EXPECT_TRUE(all_close(evaluate(dx), {NAN, -3, 3, -1}));
}

TEST_P(LogSoftmax, KeepsRowsApartHoweverTheyAreGrouped) {
  for (const std::int64_t channels : {1, 7, 20, 64, 100, 1025}) {
    for (const std::int64_t rows : {1, 17, 333}) {
      Graph graph(device());
      const Value x = random_value(graph, {rows, channels}, 1);
      Floats want = evaluate(x);
      for (const auto row : want | std::views::chunk(channels)) {
        double total = 0;
        for (const double value : row) total += std::exp(value);
        for (float& value : row) value -= static_cast<float>(std::log(total));
      }
      EXPECT_TRUE(all_close(evaluate(log_softmax(x)), want)) << x.shape().str();
    }
  }
}

WICK_DEVICE_SUITE(StochasticPool);

TEST_P(StochasticPool, CountsNegativeInputsAsZero) {
  Graph graph(device());
  const Value x = floats(graph, {2, 2, 2}, {1, -1, 0, 0, -1, -2, -3, -4});
  const Value dy = floats(graph, {2, 1, 1}, {1, 1});
  const Value drawn = stochastic_pool(x, {2, 2}, {2, 2}, floats(graph, {2, 1, 1}, {1, 0.5}));
  const Value mean = stochastic_pool_mean(x, {2, 2}, {2, 2});
  EXPECT_EQ(evaluate(drawn), (Floats{1, 0}));
  EXPECT_EQ(evaluate(mean), (Floats{1, 0}));
  EXPECT_EQ(evaluate(gradients(drawn, {x}, dy)[0]), (Floats{1, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(evaluate(gradients(mean, {x}, dy)[0]), (Floats{1, 0, -1, -1, 0, 0, 0, 0}));
}

TEST_P(StochasticPool, ANanInAWindowMakesItsOutputNan) {
  Graph graph(device());
  const Value x = floats(graph, {1, 1, 4}, {5, NAN, 2, 2});
  const Value draws = floats(graph, {1, 1, 2}, {0.1, 0.1});
  EXPECT_TRUE(all_close(evaluate(stochastic_pool(x, {1, 2}, {1, 2}, draws)), {NAN, 2}));
  EXPECT_TRUE(all_close(evaluate(stochastic_pool_mean(x, {1, 2}, {1, 2})), {NAN, 2}));
}

TEST_P(StochasticPool, DropsAWindowThatWouldStartOutside) {
  Graph graph(device());
  const Value x = floats(graph, {1, 1, 6}, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(evaluate(stochastic_pool_mean(x, {1, 1}, {2, 2})), (Floats{1, 3, 5}));
}

TEST_P(StochasticPool, RoutesGradientsInAWindowOfMoreThan256Cells) {
  Graph graph(device());
  Floats cells(400);
  cells[333] = 1;
  const Value x = floats(graph, {1, 20, 20}, cells);
  const Value one = floats(graph, {1, 1, 1}, {1});
  EXPECT_EQ(evaluate(gradients(stochastic_pool(x, {20, 20}, {1, 1}, one), {x})[0]), cells);
}

TEST_P(StochasticPool, DrawsInProportionToTheValues) {
  Net net(device());
  Floats cells(20000, 1);
  for (std::size_t i = 1; i < cells.size(); i += 2) cells[i] = 3;
  const Value x = floats(net.graph, {1, 100, 200}, cells);
  const Floats drawn = evaluate(stochastic_pool(x, {1, 2}, {1, 2}, {net.trace.clock, 7}));
  EXPECT_NEAR(std::ranges::count(drawn, 3), 7500, 200);
}

WICK_DEVICE_SUITE(MultiMargin);

TEST_P(MultiMargin, RefusesAShortWeightList) {
  Graph graph(device());
  const Value x = random_value(graph, {2, 4}, 1);
  const Value target = random_classes(graph, {2}, 4, 2);
  EXPECT_THAT([&] { multi_margin(x, target, {.weight = random_value(graph, {3}, 3)}); },
              refuses("4 fp32, one for each class"));
}

TEST_P(MultiMargin, TakesFp16AndFp64AndOneSample) {
  for (const DType dtype : {DType::f16, DType::f32, DType::f64}) {
    Graph graph(device());
    const Value x = floats(graph, {4}, {0.5, 1, -2, 0.25}, dtype);
    const Value loss = multi_margin(x, floats(graph, {}, {1}, DType::i32)).value;
    const auto got = evaluate({loss, gradients(loss, {x})[0]});
    EXPECT_EQ(got, (std::vector<Floats>{{0.1875}, {0.25, -0.5, 0, 0.25}})) << name_of(dtype);
  }
}

TEST_P(MultiMargin, WorksInFp64Throughout) {
  Graph graph(device());
  const Value x = graph.constant(std::vector{1e9, 1e9 - 0.1}, {{1, 2}, DType::f64});
  const Value loss = multi_margin(x, floats(graph, {1}, {0}, DType::i32), {}, {1, 0.3}).value;
  EXPECT_NEAR(compute({loss})[0].values<double>()[0], 0.1, 2e-7);
}

WICK_DEVICE_SUITE(BatchNorm);

TEST_P(BatchNorm, VarianceStaysAccurateUnderALargeMean) {
  Graph graph(device());
  const Shape shape{16, 8, 20, 20};
  const Value small = random_value(graph, shape, 1);
  const Value large = add_bias(small, floats(graph, {8}, Floats(8, 1000)));
  Floats identity(64);
  for (int c = 0; c < 8; ++c) identity[c * 9] = 1;
  const Normalized want = batch_norm(small);
  const Normalized got = batch_norm(conv(large, floats(graph, {8, 8, 1, 1}, identity)));
  const Values outputs{got.moments.variance, relu(got.output)};
  fuse(graph, registry().fusions, outputs);
  const auto results = evaluate(outputs);
  EXPECT_TRUE(all_close(results[0], evaluate(want.moments.variance), 1e-5));
  EXPECT_TRUE(all_close(results[1], evaluate(relu(want.output)), 2e-4));
}

TEST_P(BatchNorm, ZeroVarianceWithZeroEpsGivesTheBias) {
  Graph graph(device());
  const Value x = floats(graph, {3, 1}, {0.1, 0.1, 0.1});
  EXPECT_EQ(evaluate(batch_norm(x, {.bias = floats(graph, {1}, {7}), .eps = 0}).output),
            Floats(3, 7));
}

TEST_P(BatchNorm, SkipsTheInputGradientWhenNothingNeedsIt) {
  Graph graph(device());
  const Value weight = random_value(graph, {3}, 2);
  const Value y = batch_norm(random_value(graph, {4, 3}, 1), {.weight = weight}).output;
  EXPECT_THAT(op_names(gradients(y, {weight}, random_value(graph, y.shape(), 3))),
              testing::ElementsAre("moments", "channel_sums"));
}

TEST_P(BatchNorm, RefusesOneValueForEachChannel) {
  Graph graph(device());
  EXPECT_THAT([&] { batch_norm(random_value(graph, {1, 3, 1, 1}, 1)); },
              refuses("more than one value"));
}

TEST_P(BatchNorm, EvaluatesAndDifferentiatesAnImageOver1024Wide) {
  Graph graph(device());
  const Value x = floats(graph, {1, 1, 2, 1500}, Floats(3000, 5));
  const Value y = batch_norm(x, {floats(graph, {1}, {1}), floats(graph, {1}, {4})}, {.eps = 0});
  EXPECT_TRUE(all_close(evaluate(y), Floats(3000, 2)));
  EXPECT_TRUE(all_close(evaluate(gradients(y, {x}, x)[0]), Floats(3000, 2.5)));
}

}  // namespace
}  // namespace wick::test
