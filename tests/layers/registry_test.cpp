#include "layers/cases.h"
#include "support/devices.h"
#include "support/net.h"
#include "wick/gradient_check.h"

namespace wick::test {
namespace {

bool is_loss(const Case& each) { return registry().losses.find(each.type) != nullptr; }

/// With `after_others`, it follows the layers that it is most likely to be fused with.
Value build(Net& net, const Case& each, bool after_others = false) {
  Values inputs;
  for (const Shape& shape : each.inputs) inputs.push_back(net.input(shape));
  if (is_loss(each)) {
    const Value x = after_others ? net.layer("log_softmax", inputs) : inputs[0];
    return net.loss(each.type, x, each.options);
  }
  if (after_others) inputs[0] = net.layer("relu", {net.layer("batch_norm", {inputs[0]})});
  return net.layer(each.type, inputs, each.options);
}

void for_each_case(const std::function<void(const Case&)>& check) {
  for (const Case& each : all_cases()) {
    std::string label = each.type + " of " + each.inputs[0].str();
    for (const auto& [key, value] : each.options) label += ", " + key + " " + to_string(value);
    SCOPED_TRACE(label);
    check(each);
  }
}

std::vector<Floats> results(const Case& each, Device device, DType dtype, bool after_others,
                            bool fused) {
  Net net(device, dtype, each.training);
  return evaluate(net.differentiate(build(net, each, after_others), fused));
}

TEST(Registry, EveryLayerAndLossHasACase) {
  std::vector<std::string> covered;
  for (const Case& each : all_cases()) covered.push_back(each.type);
  for (const auto& layer : registry().layers.all()) {
    EXPECT_THAT(covered, testing::Contains(layer.type));
  }
  for (const auto& loss : registry().losses.all()) {
    EXPECT_THAT(covered, testing::Contains(loss.type));
  }
}

TEST(Registry, AnswersToTorch7Names) {
  EXPECT_EQ(registry().layers.at("SpatialLogSoftMax").type, "log_softmax");
  EXPECT_EQ(registry().layers.at("SpatialStochasticPooling").type, "stochastic_pool");
  EXPECT_EQ(registry().layers.at("SpatialSkew").type, "skew");
  EXPECT_EQ(registry().layers.at("SpatialBatchNormalization").type, "batch_norm");
  EXPECT_EQ(registry().losses.at("MultiMarginCriterion").type, "multi_margin");
}

TEST(Registry, GradientsMatchFiniteDifferences) {
  for_each_case([](const Case& each) {
    Net net({}, DType::f32, each.training);
    const Value output = build(net, each);
    const GradientCheck check = check_gradients(output, net.leaves());
    EXPECT_TRUE(check.passed()) << check.skipped << " skipped, " << check.checked
                                << " checked: " << testing::PrintToString(check.mismatches);
  });
}

WICK_DEVICE_SUITE(RegistryFusion);

TEST_P(RegistryFusion, ChangesNoResult) {
  for_each_case([](const Case& each) {
    EXPECT_TRUE(each_close(results(each, device(), DType::f32, true, true),
                           results(each, device(), DType::f32, true, false), 1e-4));
  });
}

WICK_GPU_SUITE(RegistryDevices);

TEST_P(RegistryDevices, AgreeInFp32) {
  for_each_case([](const Case& each) {
    EXPECT_TRUE(each_close(results(each, device(), DType::f32, false, false),
                           results(each, {}, DType::f32, false, false), 1e-4));
  });
}

TEST_P(RegistryDevices, AgreeInBf16) {
  for_each_case([](const Case& each) {
    for (const bool fused : {false, true}) {
      const auto got = results(each, device(), DType::bf16, fused, fused);
      const auto want = results(each, {}, DType::f32, fused, fused);
      // A batch norm's own gradients can cancel to almost nothing behind another layer, which
      // leaves only rounding. The input's gradient depends on them, and so still checks them.
      const std::size_t compared = fused ? 1 + each.inputs.size() : want.size();
      for (std::size_t i = 0; i < compared; ++i) {
        EXPECT_TRUE(close_in_norm(got.at(i), want[i], 2e-2)) << "result " << i << ", " << fused;
      }
    }
  });
}

}  // namespace
}  // namespace wick::test
