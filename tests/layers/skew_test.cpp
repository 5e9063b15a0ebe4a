#include "support/devices.h"
#include "support/values.h"
#include "wick/autograd.h"
#include "wick/ops.h"
#include "wick/registry.h"

namespace wick::test {
namespace {

WICK_DEVICE_SUITE(Skew);

TEST_P(Skew, TurnsDiagonalsIntoColumns) {
  Graph graph(device());
  const Value y = skew(floats(graph, {1, 3, 2}, {1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(evaluate(y), (Floats{1, 2, 0, 0, 0, 3, 4, 0, 0, 0, 5, 6}));
}

TEST_P(Skew, TakesMoreThan65535ImagesOrChannels) {
  for (const Shape& shape : {Shape{66000, 1, 2, 2}, Shape{1, 66000, 2, 2}}) {
    Graph graph(device());
    const Value x = random_value(graph, shape, 1);
    EXPECT_TRUE(all_close(evaluate(unskew(skew(x))), x.tensor().values(), 0));
  }
}

TEST_P(Skew, UnskewRefusesAnImageHigherThanWide) {
  Graph graph(device());
  EXPECT_THAT([&] { unskew(random_value(graph, {1, 4, 3}, 1)); }, refuses("at least as wide"));
}

TEST_P(Skew, SkewingTheFilterInsteadChangesNothing) {
  for (const Pair kernel : {Pair{3, 3}, Pair{5, 3}, Pair{3, 1}, Pair{1, 3}}) {
    const auto results = [&](bool fused) {
      Graph graph(device());
      const Values inputs{random_value(graph, {2, 4, 6, 5}, 1),
                          random_value(graph, {6, 2, kernel[0], kernel[1]}, 2),
                          random_value(graph, {6}, 3)};
      const ConvOptions options{.padding = {kernel[0] / 2, kernel[1] / 2}, .groups = 2};
      const Value y = unskew(add_bias(conv(skew(inputs[0]), inputs[1], options), inputs[2]));
      if (fused) fuse(graph, builtin_registry().fusions, {y});
      EXPECT_EQ(std::ranges::count(op_names({y}), "skew"), fused ? 0 : 1);
      Values outputs = gradients(y, inputs, random_value(graph, y.shape(), 4));
      outputs.push_back(y);
      return evaluate(outputs);
    };
    const auto got = results(true);
    const auto want = results(false);
    for (std::size_t i = 0; i < want.size(); ++i) EXPECT_TRUE(all_close(got[i], want[i])) << i;
  }
}

}  // namespace
}  // namespace wick::test
