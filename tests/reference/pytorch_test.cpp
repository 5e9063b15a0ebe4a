// Compares layers, losses and optimizers with the results that generate.py took from PyTorch.

#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "support/devices.h"
#include "support/net.h"

namespace wick::test {
namespace {

using Json = nlohmann::json;

Json cases(const std::string& kind) {
  return Json::parse(std::ifstream("tests/data/pytorch.json")).at(kind);
}

std::string label_of(Json each) {
  each.erase("results");
  return each.dump();
}

Floats digest(const Floats& values) {
  const std::size_t samples = std::min<std::size_t>(values.size(), 12);
  Floats picked;
  for (std::size_t i = 0; i < samples; ++i) picked.push_back(values[values.size() * i / samples]);
  const Floats weights = random_floats(std::ssize(values), 7);
  const double projection = std::inner_product(values.begin(), values.end(), weights.begin(), 0.0);
  picked.push_back(static_cast<float>(projection / std::sqrt(values.size())));
  return picked;
}

OptionValues options_of(const Json& spec) {
  OptionValues options;
  for (const auto& [key, value] : spec.items()) {
    if (value.is_boolean()) options[key] = value.get<bool>();
    if (value.is_number()) options[key] = value.get<double>();
    if (value.is_string() && key != "type") options[key] = value.get<std::string>();
    if (value.is_array()) options[key] = value.get<std::vector<double>>();
  }
  return options;
}

template <class Kind>
Configured<Kind> configure(const Catalog<Kind>& catalog, const Json& spec) {
  const Kind& definition = catalog.at(spec.at("type"));
  return {definition, definition.resolve(options_of(spec))};
}

Value build(Net& net, const Json& each) {
  for (const Json& shape : each.at("inputs")) net.input(Shape(shape.get<std::vector<int64_t>>()));
  Values values = net.inputs;
  for (const Json& spec : each.at("layers")) {
    values = {net.layer(spec.at("type"), values, options_of(spec))};
  }
  if (!each.contains("loss")) return values[0];
  return net.loss(each["loss"].at("type"), values[0], options_of(each["loss"]));
}

UpdateOptions update_options(const Json& each) {
  UpdateOptions options{.accumulate = each.value("accumulate", 1)};
  if (each.contains("clip_norm")) options.clip_norm = each["clip_norm"].get<float>();
  if (each.contains("average_decay")) options.average_decay = each["average_decay"].get<double>();
  for (const Json& group : each.value("groups", Json::array())) {
    options.groups.push_back({{group.at("match").get<std::string>()},
                              configure(registry().optimizers, group.at("optimizer"))});
  }
  return options;
}

WICK_DEVICE_SUITE(MatchesPyTorch);

TEST_P(MatchesPyTorch, InLayersAndLosses) {
  const Json all = cases("layers");
  ASSERT_FALSE(all.empty());
  for (const Json& each : all) {
    Net net(device(), DType::f32, each.value("training", true));
    std::vector<Floats> got = evaluate(net.differentiate(build(net, each), true));
    std::ranges::transform(got, got.begin(), digest);
    EXPECT_TRUE(each_close(got, each.at("results"), 1e-4)) << label_of(each);
  }
}

TEST_P(MatchesPyTorch, InOptimizerStepsAndRunningStatistics) {
  const Json all = cases("training");
  ASSERT_FALSE(all.empty());
  for (const Json& each : all) {
    Net net(device());
    const Values results = net.differentiate(build(net, each), true);
    const int steps = each.at("steps");
    Updater updater(configure(registry().optimizers, each.at("optimizer")),
                    configure(registry().schedules, each.at("schedule")), steps, device(),
                    update_options(each));
    updater.append(net.trace, results[0], {results.begin() + 2, results.end()});
    Executable step(net.graph, {}, untimed());
    Tensor images = net.inputs[0].tensor();
    for (int i = 0; i < steps; ++i) {
      images.assign(random_value(net.graph, images.shape(), i + 1).tensor().values());
      step.run();
    }
    const Parameters& trained =
        updater.averaged() != nullptr ? *updater.averaged() : net.parameters;
    ASSERT_EQ(trained.all().size(), each.at("results").size());
    for (const Parameter& parameter : trained.all()) {
      EXPECT_TRUE(all_close(digest(parameter.values()), each["results"].at(parameter.name), 2e-5))
          << parameter.name << " in " << label_of(each);
    }
    EXPECT_EQ(updater.skipped_steps(), 0);
  }
}

}  // namespace
}  // namespace wick::test
