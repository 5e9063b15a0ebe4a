// An expression, its gradient and their values, with no model or config.

#include <wick/wick.h>

#include <print>

int main() try {
  using namespace wick;
  Graph graph(Device::parse("auto"));
  const Value x = graph.constant<float>({1, -2, 3, 5, 0.5, 2}, {{1, 1, 2, 3}, DType::f32});
  const Value label = graph.constant<int>({1}, {{1}, DType::i32});
  const Value features = relu(batch_norm(skew(x)).output);
  const Value pooled = stochastic_pool(features, {2, 2}, {2, 2}, random_source(graph, 0));
  const Value loss = multi_margin(log_softmax(flatten(pooled)), label).value;
  const std::vector<Tensor> results = compute({loss, gradients(loss, {x})[0]});
  std::print("loss {:g}\ngradient", results[0].values()[0]);
  for (const float slope : results[1].values()) std::print(" {:g}", slope);
  std::println();

  const GradientCheck check = check_gradients(loss, {x});
  for (const std::string& mismatch : check.mismatches) std::println(stderr, "{}", mismatch);
  return check.passed() ? 0 : 1;
} catch (const std::exception& error) {
  std::println(stderr, "error: {}", error.what());
  return 1;
}
