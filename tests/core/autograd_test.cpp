#include "wick/autograd.h"

#include "support/values.h"
#include "wick/gradient_check.h"
#include "wick/op.h"
#include "wick/ops.h"

namespace wick::test {
namespace {

TEST(Autograd, AddsUpEveryPathOfADag) {
  Graph graph;
  const Value x = floats(graph, {2}, {3, -3});
  const Value twice = add(x, x);
  const Value y = add(add(relu(twice), twice), x);
  const Values grads = gradients(y, {x, twice}, floats(graph, {2}, {1, 10}));
  EXPECT_EQ(evaluate(grads), (std::vector<Floats>{{5, 30}, {2, 10}}));
}

TEST(Autograd, GivesNothingForAnInputThatTheOutputIgnores) {
  Graph graph;
  const Values inputs{floats(graph, {1}, {1}), floats(graph, {1}, {2})};
  relu(inputs[1]);
  const Values grads = gradients(relu(inputs[0]), inputs);
  EXPECT_EQ(evaluate(grads[0]), Floats{1});
  EXPECT_FALSE(grads[1]);
}

TEST(Autograd, NeedsAFittingSeedForMoreThanOneElement) {
  Graph graph;
  const Value x = floats(graph, {2}, {1, 2});
  EXPECT_THAT([&] { gradients(relu(x), {x}); }, refuses("needs a seed"));
  EXPECT_THAT([&] { gradients(relu(x), {x}, floats(graph, {1}, {1})); }, refuses("must be 2 fp32"));
}

/// Squares its input, with a gradient rule that is right only for an input of 0.5.
struct WrongSquare final : Op {
  std::string name() const override { return "square"; }
  Types infer(const Types& inputs) const override { return inputs; }
  Values gradient(const Backward& backward) const override { return backward.grads; }
  Kernel kernel(const KernelRequest& request) const override {
    return {[count = request.inputs[0].shape.elements()](const Buffers& b) {
      for (int i = 0; i < count; ++i) b.out<float>(0)[i] = b.in<float>(0)[i] * b.in<float>(0)[i];
    }};
  }
};

TEST(GradientChecker, NamesEachWrongElementAndRestoresTheInput) {
  Graph graph;
  const Floats values{0.5, 0.52, 0.5};
  const Value x = floats(graph, {3}, values);
  const GradientCheck check = check_gradients(emit(WrongSquare{}, {x})[0], {x});
  EXPECT_FALSE(check.passed());
  EXPECT_THAT(check.mismatches, testing::ElementsAre(testing::StartsWith("input 0, element 1:")));
  EXPECT_EQ(x.tensor().values(), values);
}

TEST(GradientChecker, SkipsKinksButDoesNotPassOnThemAlone) {
  Graph graph;
  const Value x = floats(graph, {5}, {-1, 0, 0.002, 0.5, 1});
  const GradientCheck check = check_gradients(relu(x), {x});
  EXPECT_TRUE(check.passed());
  EXPECT_EQ(check.skipped, 2);
  const Value zero = floats(graph, {1}, {0});
  EXPECT_FALSE(check_gradients(relu(zero), {zero}).passed());
}

}  // namespace
}  // namespace wick::test
