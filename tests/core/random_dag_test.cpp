#include <random>

#include "support/devices.h"
#include "support/net.h"
#include "wick/gradient_check.h"

namespace wick::test {
namespace {

/// Layers that keep the shape, each reading recent values, and then a head with a loss.
Value random_network(Net& net, std::uint32_t seed) {
  std::mt19937 random(seed);
  const std::int64_t channels = seed % 2 == 0 ? 8 : 3;
  Values values{net.input({3, channels, 6, 5})};
  const auto recent = [&] {
    const std::size_t back = random() % 3 == 0 ? random() % 4 : 0;
    return values[values.size() - 1 - std::min(back, values.size() - 1)];
  };
  const auto convolve = [&](Value x) {
    return net.layer("conv", {x},
                     {{"channels", static_cast<double>(channels)},
                      {"kernel", 3.0},
                      {"padding", 1.0},
                      {"bias", random() % 2 == 0}});
  };
  const auto normalize = [&](Value x) { return net.layer("batch_norm", {x}); };
  const std::vector<std::function<Value(Value)>> moves{
      normalize,
      [&](Value x) { return normalize(convolve(x)); },
      [&](Value x) { return normalize(net.layer("unskew", {convolve(net.layer("skew", {x}))})); },
      [&](Value x) { return net.layer("relu", {x}); },
      [&](Value x) { return net.layer("relu", {normalize(x)}); },
      [&](Value x) { return net.layer("add", {x, values[random() % values.size()]}); },
      [&](Value x) { return net.layer("add", {values[random() % values.size()], x}); },
      [&](Value x) {
        return net.layer("max_pool", {x}, {{"kernel", 3.0}, {"stride", 1.0}, {"padding", 1.0}});
      }};
  for (int i = 0; i < 10; ++i) values.push_back(moves[random() % moves.size()](recent()));

  const Value pooled =
      net.layer(random() % 2 == 0 ? "max_pool" : "stochastic_pool", {values.back()},
                {{"kernel", 2.0 + random() % 2}, {"stride", 2.0}});
  const Value scores = net.layer("linear", {net.layer("flatten", {pooled})}, {{"features", 5.0}});
  return net.loss("nll", net.layer("log_softmax", {scores}));
}

WICK_DEVICE_SUITE(RandomDags);

TEST_P(RandomDags, NoSwitchChangesAResult) {
  for (std::uint32_t seed = 0; seed < (device().is_cuda() ? 8 : 40); ++seed) {
    SCOPED_TRACE(seed);
    Net fused(device());
    const Values outputs = fused.differentiate(random_network(fused, seed), true);
    const auto want = evaluate(outputs);
    for (const auto option : {&CompileOptions::reuse_memory, &CompileOptions::capture,
                              &CompileOptions::side_branches}) {
      CompileOptions options = untimed();
      options.*option = false;
      EXPECT_TRUE(each_close(evaluate(outputs, options), want, 0));
    }
    Net plain(device());
    EXPECT_TRUE(each_close(evaluate(plain.differentiate(random_network(plain, seed))), want, 1e-3));
  }
}

TEST(RandomDagGradients, MatchFiniteDifferences) {
  int checked = 0;
  for (std::uint32_t seed = 0; seed < 20; ++seed) {
    Net net;
    const Value loss = random_network(net, seed);
    fuse(net.graph, registry().fusions, {loss});
    const GradientCheck check = check_gradients(loss, net.leaves(), {.step = 2e-3, .samples = 4});
    EXPECT_THAT(check.mismatches, testing::IsEmpty()) << seed;
    checked += check.checked - check.skipped;
  }
  EXPECT_GT(checked, 0);
}

}  // namespace
}  // namespace wick::test
