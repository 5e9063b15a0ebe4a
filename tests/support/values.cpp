#include "support/values.h"

#include <cmath>

#include "core/philox.h"
#include "core/program.h"

namespace wick::test {

Floats random_floats(std::int64_t count, std::uint32_t seed, float low, float high) {
  Floats values(count);
  std::uint64_t state = seed * 0x9E3779B97F4A7C15U;
  for (float& value : values) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    value = low + (high - low) * to_uniform(static_cast<std::uint32_t>(state >> 32));
  }
  return values;
}

Value random_value(Graph& graph, const Shape& shape, std::uint32_t seed, DType dtype) {
  Floats values = random_floats(shape.elements(), seed);
  for (float& value : values) value = std::round(value * 256) / 256;
  return floats(graph, shape, values, dtype);
}

Value random_classes(Graph& graph, const Shape& shape, std::int64_t classes, std::uint32_t seed) {
  Floats values = random_floats(shape.elements(), seed, 0, static_cast<float>(classes));
  for (float& value : values) value = std::ceil(value) - 1;
  return floats(graph, shape, values, DType::i32);
}

Value floats(Graph& graph, const Shape& shape, const Floats& values, DType dtype) {
  return graph.constant(values, {shape, dtype});
}

CompileOptions untimed() {
  return {.choose_variant = [](const std::vector<std::string>& names) { return names.front(); }};
}

std::vector<Floats> evaluate(const Values& outputs, const CompileOptions& options) {
  std::vector<Floats> results;
  for (const Tensor& tensor : compute(outputs, options)) results.push_back(tensor.values());
  return results;
}

Floats evaluate(Value output) { return evaluate(Values{output})[0]; }

std::vector<std::string> op_names(const Values& outputs) {
  std::vector<std::string> names;
  for (const Instruction& instruction : prune(outputs.at(0).graph(), outputs)) {
    names.push_back(instruction.node->op->name());
  }
  return names;
}

testing::AssertionResult all_close(const Floats& got, const Floats& want, double tolerance) {
  if (got.size() != want.size()) {
    return testing::AssertionFailure() << got.size() << " values instead of " << want.size();
  }
  for (std::size_t i = 0; i < got.size(); ++i) {
    const bool matches = std::isfinite(want[i])
                             ? std::abs(got[i] - want[i]) <= tolerance * (1 + std::abs(want[i]))
                             : got[i] == want[i] || (std::isnan(got[i]) && std::isnan(want[i]));
    if (!matches) {
      return testing::AssertionFailure()
             << "element " << i << " of " << got.size() << " is " << got[i] << ", not " << want[i];
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult close_in_norm(const Floats& got, const Floats& want, double tolerance) {
  if (got.size() != want.size()) return all_close(got, want);
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    error += std::pow(got[i] - want[i], 2);
    norm += std::pow(want[i], 2);
  }
  if (std::sqrt(error) <= tolerance * std::sqrt(norm)) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "the error's norm is " << std::sqrt(error) << ", the values' " << std::sqrt(norm);
}

}  // namespace wick::test
