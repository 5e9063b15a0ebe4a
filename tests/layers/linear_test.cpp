#include "support/devices.h"
#include "support/net.h"
#include "wick/ops.h"

namespace wick::test {
namespace {

WICK_DEVICE_SUITE(Linear);

TEST_P(Linear, ReadsImagesWithoutFlatteningThem) {
  Net net(device());
  const Value flat = net.layer("flatten", {net.input({2, 3, 4, 5})});
  const Value y = net.layer("linear", {flat}, {{"features", 7.0}, {"bias", false}});
  const Parameter& weight = *net.parameters.find("1.weight");
  EXPECT_THAT(op_names({y}), testing::ElementsAre("linear"));
  EXPECT_EQ(weight.file_shape, (Shape{7, 60}));
  EXPECT_TRUE(
      all_close(evaluate(y), evaluate(linear(flat, floats(net.graph, {7, 60}, weight.values())))));
}

TEST_P(Linear, KeepsItsWeightWhenALayerAfterFlattenComesOrGoes) {
  for (const bool direct_first : {false, true}) {
    Net net(device());
    const Value direct = flatten(relu(net.input({2, 3, 4, 5})));
    const Value indirect = relu(direct);
    const Value first =
        net.layer("linear", {direct_first ? direct : indirect}, {{"features", 7.0}});
    net.layers = 0;
    const Value again =
        net.layer("linear", {direct_first ? indirect : direct}, {{"features", 7.0}});
    EXPECT_TRUE(all_close(evaluate(again), evaluate(first)));
  }
}

TEST_P(Linear, AsksForAFlattenBeforeImages) {
  Net net(device());
  EXPECT_THAT([&] { net.layer("linear", {net.input({2, 3, 4, 5})}, {{"features", 7.0}}); },
              refuses("put a flatten before it"));
}

}  // namespace
}  // namespace wick::test
