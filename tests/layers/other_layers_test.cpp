// What the registry's checks and the comparison with PyTorch leave out.

#include <cmath>

#include "support/devices.h"
#include "support/net.h"
#include "wick/autograd.h"
#include "wick/ops.h"

namespace wick::test {
namespace {

WICK_DEVICE_SUITE(Dropout);

TEST_P(Dropout, DropsItsShareAnewAtEachStepAndItsGradientFollows) {
  Net net(device());
  const Value ones = floats(net.graph, {271, 37}, Floats(10027, 1));
  const Value y = net.layer("dropout", {ones}, {{"p", 0.75}});
  const Floats first = evaluate(y);
  EXPECT_NEAR(std::ranges::count(first, 4), 2507, 200);
  EXPECT_EQ(std::ranges::count(first, 4) + std::ranges::count(first, 0), 10027);
  EXPECT_EQ(evaluate(gradients(y, {ones}, ones)[0]), first);
  Tensor(net.parameters.clock()).assign(Floats{1, 0});
  EXPECT_NE(evaluate(y), first);
}

TEST_P(Dropout, CanDropEverythingAndDoesNothingInEvaluation) {
  Net training(device());
  EXPECT_EQ(evaluate(training.layer("dropout", {training.input({2, 3})}, {{"p", 1.0}})), Floats(6));
  Net evaluation(device(), DType::f32, false);
  const Value x = evaluation.input({2, 3});
  EXPECT_EQ(evaluation.layer("dropout", {x}), x);
}

WICK_DEVICE_SUITE(OtherLayers);

TEST_P(OtherLayers, ResamplingWritesStraightIntoConcat) {
  for (const std::int64_t channels : {3, 16}) {
    const auto results = [&](bool fused) {
      Net net(device());
      const Value up = upsample(net.input({2, channels, 3, 2}), {6, 4});
      const Value down = avg_pool(net.input({2, 8, 12, 8}), {2, 2}, {2, 2});
      const Values outputs = net.differentiate(concat({up, net.input({2, 8, 6, 4}), down}), fused);
      EXPECT_EQ(op_names({outputs[0]}).size(), fused ? 1 : 3);
      return evaluate(outputs);
    };
    EXPECT_TRUE(each_close(results(true), results(false), 0));
  }
}

TEST_P(OtherLayers, ChainsReadTheirShareOfAConcatsGradientInPlace) {
  for (const std::int64_t channels : {3, 12, 40}) {
    const auto results = [&](bool fused) {
      Net net(device());
      const auto input = [&](std::int64_t own) { return net.input({2, own, 6, 4}); };
      const Value pooled = max_pool(net.input({2, 8, 12, 8}), {2, 2}, {2, 2});
      const Value joined = concat({relu(input(channels)), gelu(input(16)),
                                   silu(net.layer("batch_norm", {input(channels)})),
                                   relu(net.layer("batch_norm", {pooled}))});
      const Values outputs = net.differentiate(joined, fused);
      EXPECT_EQ(std::ranges::count(op_names(outputs), "resample_gradient"), fused ? 0 : 4);
      return evaluate(outputs);
    };
    EXPECT_TRUE(each_close(results(true), results(false), 1e-5)) << channels;
  }
}

TEST_P(OtherLayers, PoolingAddsAnAlignedShareOfAConcatsGradientInPlace) {
  for (const std::int64_t channels_before : {3, 24}) {
    for (const int kernel : {2, 3, 4}) {
      const auto results = [&](bool fused) {
        Net net(device());
        const Value skip = net.input({2, 32, 7, 6});
        const Value below = upsample(max_pool(skip, {kernel, kernel}, {2, 2}), {7, 6});
        const Value joined = concat({relu(net.input({2, channels_before, 7, 6})), skip, below});
        const Values outputs = net.differentiate(joined, fused);
        const int passes = channels_before == 3 ? 2 : 1;
        EXPECT_EQ(std::ranges::count(op_names(outputs), "resample_gradient"), fused ? passes : 4);
        return evaluate(outputs);
      };
      EXPECT_TRUE(each_close(results(true), results(false), 1e-5)) << channels_before;
    }
  }
}

TEST_P(OtherLayers, EachActivationFusesWithBatchNormAndSums) {
  for (const std::string type : {"gelu", "leaky_relu", "sigmoid", "silu", "tanh"}) {
    const auto results = [&](bool fused) {
      Net net(device());
      const Value skip = net.input({2, 8, 3, 3});
      const Value sum = add(net.layer("batch_norm", {net.input(skip.shape())}), skip);
      const Values outputs = net.differentiate(add(net.layer(type, {sum}), skip), fused);
      EXPECT_EQ(op_names({outputs[0]}).size(), fused ? 2 : 5);
      return evaluate(outputs);
    };
    EXPECT_TRUE(each_close(results(true), results(false), 1e-5)) << type;
  }
}

TEST_P(OtherLayers, ActivationsSaturateAndKeepNan) {
  Graph graph(device());
  const Value x = floats(graph, {3}, {-1e30, 1e30, NAN});
  EXPECT_TRUE(each_close(evaluate({gelu(x), silu(x), sigmoid(x), tanh(x)}),
                         {{0, 1e30, NAN}, {0, 1e30, NAN}, {0, 1, NAN}, {-1, 1, NAN}}, 1e-6));
  EXPECT_FLOAT_EQ(evaluate(tanh(floats(graph, {1}, {1e-9})))[0], 1e-9F);
}

TEST_P(OtherLayers, GroupNormStaysAccurateUnderALargeMean) {
  Graph graph(device());
  const Value small = random_value(graph, {2, 8, 20, 20}, 1);
  const Value large = add_bias(small, floats(graph, {8}, Floats(8, 1000)));
  EXPECT_TRUE(all_close(evaluate(group_norm(large, 2)), evaluate(group_norm(small, 2)), 2e-4));
}

TEST(OtherLayerErrors, SayWhatWouldDo) {
  const auto layer = [](const std::string& type, const std::vector<Shape>& shapes,
                        const OptionValues& options = {}) {
    return [=] {
      Net net;
      for (const Shape& shape : shapes) net.input(shape);
      net.layer(type, net.inputs, options);
    };
  };
  const Shape images{2, 6, 4, 4};
  EXPECT_THAT(layer("concat", {images, {2, 6, 4, 5}}), refuses("in all but its channels"));
  EXPECT_THAT(layer("multiply", {images, {2, 3}}), refuses("but for sizes of 1"));
  EXPECT_THAT(layer("group_norm", {images}, {{"groups", 4.0}}), refuses("divide into 4 groups"));
  EXPECT_THAT(layer("avg_pool", {images}, {{"kernel", 5.0}}), refuses("a 5x5 window"));
  EXPECT_THAT(layer("global_avg_pool", {{2, 6}}), refuses("must be an image"));
  EXPECT_THAT(layer("upsample", {images}, {{"scale", 2.0}, {"size", 8.0}}), refuses("not both"));
  EXPECT_THAT(layer("upsample", {images}, {{"scale", 1e7}}), refuses("from 1 to 2^22"));
  EXPECT_THAT(layer("upsample", {images}, {{"align_corners", true}}), refuses("bilinear"));
  EXPECT_THAT(layer("conv_transpose", {images},
                    {{"channels", 4.0}, {"kernel", 2.0}, {"output_padding", 1.0}}),
              refuses("below the stride of 1"));
}

}  // namespace
}  // namespace wick::test
