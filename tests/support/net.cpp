#include "support/net.h"

#include <cmath>

#include "core/philox.h"
#include "wick/autograd.h"

namespace wick::test {

const Registry& registry() {
  static const Registry builtin = builtin_registry();
  return builtin;
}

Value Net::input(const Shape& shape) {
  return inputs.emplace_back(
      random_value(graph, shape, inputs.size() + 1, parameters.compute_dtype()));
}

Value Net::layer(const std::string& type, const Values& from, const OptionValues& options) {
  const LayerDefinition& definition = registry().layers.at(type);
  const std::size_t known = parameters.all().size();
  const Value output = definition.emit(
      {trace, std::to_string(layers++), definition.resolve(options), from, training});
  for (std::size_t i = known; i < parameters.all().size(); ++i) {
    Parameter& parameter = *parameters.find(parameters.all()[i].name);
    const float lowest = parameter.name.ends_with("running_var") ? 0.5F : -1;
    Floats values =
        random_floats(parameter.master.shape().elements(), stream_named(parameter.name), lowest);
    for (float& value : values) value = std::round(value * 256) / 256;
    parameter.assign(values);
  }
  return output;
}

Value Net::loss(const std::string& type, Value output, const OptionValues& options) {
  const Shape& shape = output.shape();
  const Shape labels = shape.rank() == 4 ? Shape{shape[0], 1, shape[2], shape[3]} : Shape{shape[0]};
  const LossDefinition& definition = registry().losses.at(type);
  const Value target = random_classes(graph, labels, shape.channels(), 50);
  return definition.build(output, target, definition.resolve(options)).value;
}

Values Net::leaves() const {
  Values all = inputs;
  for (const Trainable& trainable : trace.trainables) all.push_back(trainable.value);
  return all;
}

Values Net::differentiate(Value output, bool fused) {
  if (fused) fuse(graph, registry().fusions, {output});
  const bool is_loss = output.shape().rank() == 0;
  const Value seed = is_loss ? Value{} : random_value(graph, output.shape(), 100, output.dtype());
  Values results = gradients(output, leaves(), seed);
  std::erase(results, Value{});
  results.insert(results.begin(), output);
  if (fused) fuse(graph, registry().fusions, results);
  return results;
}

testing::AssertionResult each_close(const std::vector<Floats>& got, const std::vector<Floats>& want,
                                    double tolerance) {
  if (got.size() != want.size()) return testing::AssertionFailure() << "the counts differ";
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (auto result = all_close(got[i], want[i], tolerance); !result) {
      return result << ", in result " << i;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace wick::test
