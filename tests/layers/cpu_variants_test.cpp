// Each of the CPU's own convolutions and products must agree with the plain loops on every shape
// that it accepts, and give the same bits on any number of threads.

#include <omp.h>

#include <cmath>
#include <random>

#include "layers/conv/conv.h"
#include "layers/linear/cpu/product.h"
#include "support/values.h"
#include "wick/autograd.h"
#include "wick/registry.h"

namespace wick::test {
namespace {

class CpuVariants : public testing::Test {
 protected:
  void SetUp() override {
    if (!cpu::has_wide_vectors()) GTEST_SKIP() << "these kernels need AVX2";
  }
  void TearDown() override { omp_set_num_threads(threads_); }

  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }

 private:
  int threads_ = omp_get_max_threads();
  std::mt19937 random_{1};
};

/// With `variant` wherever it is offered, which must be somewhere.
std::vector<Floats> results_of(const Values& outputs, const std::string& variant, int threads) {
  omp_set_num_threads(threads);
  int uses = 0;
  const auto choose = [&](const std::vector<std::string>& names) {
    const bool is_offered = std::ranges::contains(names, variant);
    uses += is_offered ? 1 : 0;
    return is_offered ? variant : "plain";
  };
  std::vector<Floats> results = evaluate(outputs, {.choose_variant = choose});
  EXPECT_GT(uses, 0) << variant;
  return results;
}

/// No element may be further off than `tolerance` times the largest.
void expect_right(const Values& outputs, const std::string& variant, double tolerance) {
  const std::vector<Floats> want = results_of(outputs, "plain", 1);
  const std::vector<Floats> got = results_of(outputs, variant, 1);
  for (std::size_t i = 0; i < want.size(); ++i) {
    float largest = 0;
    for (const float value : want[i]) largest = std::max(largest, std::abs(value));
    for (std::size_t at = 0; at < want[i].size(); ++at) {
      ASSERT_NEAR(got[i][at], want[i][at], tolerance * largest) << variant << ", output " << i;
    }
  }
  EXPECT_TRUE(results_of(outputs, variant, 3) == got) << variant;
}

Value noise(Graph& graph, const Shape& shape, std::uint32_t seed) {
  return floats(graph, shape, random_floats(shape.elements(), seed));
}

/// The three passes of training, and those of prediction.
void check_conv(const std::string& variant, const Shape& input, const Shape& filter,
                const ConvOptions& options) {
  SCOPED_TRACE(input.str() + " * " + filter.str());
  Graph graph;
  const Value x = noise(graph, input, 1);
  const Value weight = noise(graph, filter, 2);
  const Value y = conv(x, weight, options);
  const Value dy = noise(graph, y.shape(), 3);
  Values outputs = gradients(y, {x, weight}, dy);
  Conv fixed(Conv::Pass::forward, {x.type(), weight.type(), options});
  SCOPED_TRACE(fixed.geometry.settings());
  fixed.fixed_weight = fixed.rectifies = true;
  outputs.push_back(emit(fixed, {x, weight, dy, noise(graph, {filter[0]}, 4)})[0]);
  fixed.pass = Conv::Pass::data_gradient;
  fixed.rectifies = false;
  outputs.insert(outputs.end(), {emit(fixed, {dy, weight, {}})[0], y});
  expect_right(outputs, variant, variant.starts_with("winograd") ? 2e-5 : 3e-6);
}

TEST_F(CpuVariants, WinogradOnRandomShapes) {
  for (int round = 0; round < 24; ++round) {
    const int taps = round % 3 == 0 ? 5 : 3;
    const Pair padding{between(0, taps), between(0, taps)};
    const auto side = [&](int axis) {
      return std::max(1, taps - 2 * padding[axis]) + between(0, 9);
    };
    const Shape input{between(1, 3), 8 * between(1, 3), side(0), side(1)};
    check_conv(round % 3 == 1 ? "winograd2" : "winograd4", input,
               {8 * between(1, 5), input[1], taps, taps}, {.padding = padding});
  }
}

TEST_F(CpuVariants, WinogradInPartsAndSlices) {
  check_conv("winograd4", {3, 8, 53, 50}, {8, 8, 3, 3}, {.padding = {1, 1}});
  check_conv("winograd4", {1, 136, 3, 5}, {152, 136, 3, 3}, {.padding = {1, 1}});
  check_conv("winograd4", {2, 144, 6, 5}, {112, 144, 3, 3}, {.padding = {1, 1}});
  check_conv("winograd4", {2, 32, 9, 7}, {48, 32, 5, 5}, {.padding = {2, 2}});
  check_conv("winograd2", {1, 16, 5, 6}, {80, 16, 3, 3}, {});
  check_conv("winograd2", {1, 256, 3, 3}, {8, 256, 3, 3}, {.padding = {1, 1}});
}

TEST_F(CpuVariants, WinogradAlongDiagonals) {
  for (int round = 0; round < 9; ++round) {
    const int taps = round % 3 == 0 ? 5 : 3;
    Graph graph;
    const Value x = noise(graph, {2, 8 * between(1, 2), between(1, 11), between(1, 11)}, 1);
    SCOPED_TRACE(x.shape().str());
    const Value weight = noise(graph, {8 * between(1, 3), x.shape()[1], taps, taps}, 2);
    const Value y = unskew(conv(skew(x), weight, {.padding = {taps / 2, taps / 2}}));
    fuse(graph, builtin_registry().fusions, {y});
    ASSERT_THAT(op_names({y}), testing::Contains("skew_filter"));
    Values outputs = gradients(y, {x, weight}, noise(graph, y.shape(), 3));
    outputs.push_back(y);
    expect_right(outputs, round % 3 == 1 ? "winograd2" : "winograd4", 2e-5);
  }
}

TEST_F(CpuVariants, PatchesOnRandomShapes) {
  for (int round = 0; round < 30; ++round) {
    const Pair taps{between(1, 4), between(1, 4)};
    const ConvOptions options{.stride = {between(1, 3), between(1, 2)},
                              .padding = {between(0, 2), between(0, 2)},
                              .dilation = {between(1, 2), between(1, 2)}};
    const auto side = [&](int axis) {
      return (taps[axis] - 1) * options.dilation[axis] + between(1, 9);
    };
    const Shape input{between(1, 3), between(1, 20), side(0), side(1)};
    check_conv("patches", input, {8 * between(1, 5), input[1], taps[0], taps[1]}, options);
  }
}

TEST_F(CpuVariants, PatchesInPartsAndSlices) {
  check_conv("patches", {2, 3, 37, 35}, {24, 3, 3, 3}, {.padding = {1, 1}});
  check_conv("patches", {1, 67, 9, 9}, {56, 67, 3, 3}, {.stride = {2, 2}, .padding = {1, 1}});
  check_conv("patches", {1, 48, 5, 5}, {184, 48, 3, 3}, {.padding = {1, 1}});
  check_conv("patches", {3, 40, 1, 1}, {16, 40, 1, 1}, {});
}

TEST_F(CpuVariants, ProductsHaveTheSameBitsInVectorsOfEitherWidth) {
  if (!cpu::has_avx512()) GTEST_SKIP() << "this needs AVX-512";
  for (int round = 0; round < 60; ++round) {
    const Index rows = between(1, 20);
    const Index columns = cpu::wide_lanes * between(1, 20);
    const Index depth = between(1, 40);
    const Floats a = random_floats(rows * depth, 1);
    const Floats b = random_floats(depth * columns, 2);
    const auto product = [&](bool wider) {
      Floats c = random_floats(rows * columns, 3);
      cpu::multiply({.a = cpu::StridedMatrix{a.data(), depth, 1},
                     .b = {b.data(), columns},
                     .c = {c.data(), columns},
                     .rows = rows,
                     .columns = columns,
                     .depth = depth,
                     .accumulates = round % 2 == 0},
                    wider);
      return c;
    };
    ASSERT_EQ(product(true), product(false)) << rows << "x" << columns << "x" << depth;
  }
}

TEST_F(CpuVariants, DotsOnRandomShapes) {
  for (int round = 0; round < 12; ++round) {
    Graph graph;
    const Value x = noise(graph, {between(1, 4), between(1, round % 2 == 0 ? 20 : 900)}, 1);
    expect_right({linear(x, noise(graph, {between(1, 70), x.shape()[1]}, 2))}, "dots", 3e-6);
  }
}

TEST_F(CpuVariants, KeepWhatIsNotFiniteToItsOwnImage) {
  for (const std::string variant : {"winograd2", "winograd4", "patches"}) {
    for (const float bad : {NAN, INFINITY}) {
      Graph graph;
      const Shape shape{2, 8, 6, 6};
      Floats values = random_floats(shape.elements(), 1);
      values[35] = bad;
      const Value x = floats(graph, shape, values);
      const Value weight = noise(graph, {8, 8, 3, 3}, 2);
      Conv op(Conv::Pass::forward, {x.type(), weight.type(), {.padding = {1, 1}}});
      op.rectifies = true;
      const Floats y = results_of({emit(op, {x, weight, {}, {}})[0]}, variant, 1)[0];
      const auto is_finite = [](float value) { return std::isfinite(value); };
      EXPECT_FALSE(std::all_of(y.begin(), y.begin() + 288, is_finite)) << variant;
      EXPECT_TRUE(std::all_of(y.begin() + 288, y.end(), is_finite)) << variant;
    }
  }
}

TEST_F(CpuVariants, WinogradIsChosenOnlyWhereItSavesMuch) {
  for (const auto& [input, saves] :
       {std::pair(Shape{4, 64, 16, 16}, true), {{1, 8, 8, 8}, false}}) {
    Graph graph;
    const Value weight = noise(graph, {input[1], input[1], 3, 3}, 2);
    Executable forward(graph, {conv(noise(graph, input, 1), weight, {.padding = {1, 1}})});
    EXPECT_EQ(forward.profile().back().variant == "winograd4", saves) << input.str();
  }
}

}  // namespace
}  // namespace wick::test
