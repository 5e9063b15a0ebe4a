#include <cmath>

#include "support/devices.h"
#include "support/net.h"
#include "wick/ops.h"

namespace wick::test {
namespace {

template <class Kind>
Configured<Kind> configure(const Catalog<Kind>& catalog, const std::string& type,
                           const OptionValues& options = {}) {
  return {catalog.at(type), catalog.at(type).resolve(options)};
}

/// A small network in the device's own precision, whose step can be spoilt at will.
class Stepper {
 public:
  Stepper(Device device, const std::string& optimizer, const UpdateOptions& options)
      : net(device, fastest_dtype(device)),
        updater(configure(registry().optimizers, optimizer,
                          optimizer == "sgd" ? OptionValues{{"lr", 0.1}, {"momentum", 0.9}}
                                             : OptionValues{{"lr", 0.1}}),
                configure(registry().schedules, "constant"), 100, device, options) {
    const Value hidden = net.layer("linear", {net.input({8, 16})}, {{"features", 8.0}});
    const Values results =
        net.differentiate(net.loss("cross_entropy", net.layer("batch_norm", {hidden})));
    Values gradients(results.begin() + 2, results.end());
    gradients.back() = add(gradients.back(), net.graph.bind(gradient_poison));
    updater.append(net.trace, add(results[0], net.graph.bind(loss_poison)), gradients);
    executable = std::make_unique<Executable>(net.graph, Values{}, untimed());
  }

  void step(float added_to_loss = 0, float added_to_gradient = 0) {
    loss_poison.assign(Floats{added_to_loss});
    gradient_poison.assign(Floats{0, 0, 0, 0, 0, 0, 0, added_to_gradient});
    executable->run();
  }

  /// All that a bad step must leave alone.
  std::map<std::string, Floats> snapshot() const {
    std::map<std::string, Floats> all;
    for (const Parameter& parameter : net.parameters.all()) {
      all[parameter.name] = parameter.values();
      if (parameter.rounded) all["rounded " + parameter.name] = parameter.rounded.values();
      if (Parameters* averaged = updater.averaged()) {
        all["average " + parameter.name] = averaged->find(parameter.name)->values();
      }
    }
    for (const auto& [name, tensor] : updater.state()) {
      if (name != "skipped_steps" && !name.contains("accumulated")) {
        all[name] = tensor.values();
      }
    }
    return all;
  }

  Net net;
  Updater updater;
  Tensor loss_poison{{{}, DType::f32}, net.graph.device()};
  Tensor gradient_poison{{{8}, DType::f32}, net.graph.device()};
  std::unique_ptr<Executable> executable;
};

WICK_DEVICE_SUITE(Guard);

TEST_P(Guard, ABadStepIsCountedAndLeavesNoOtherTrace) {
  for (const std::string optimizer : {"sgd", "adamw"}) {
    const UpdateOptions options{.clip_norm = 0.5F, .average_decay = 0.5};
    Stepper clean(device(), optimizer, options);
    Stepper spoilt(device(), optimizer, options);
    for (const auto& [loss, gradient] : {std::pair(NAN, 0.0F), {0.0F, INFINITY}, {0.0F, NAN}}) {
      const auto before = spoilt.snapshot();
      spoilt.step(loss, gradient);
      EXPECT_EQ(spoilt.snapshot(), before);
      spoilt.step();
      clean.step();
      EXPECT_NE(spoilt.snapshot(), before);
      EXPECT_EQ(spoilt.snapshot(), clean.snapshot());
    }
    EXPECT_EQ(spoilt.updater.skipped_steps(), 3);
    EXPECT_EQ(spoilt.net.parameters.clock().values()[0], 6);
  }
}

TEST_P(Guard, ABadStepSpoilsOnlyTheUpdateThatItShares) {
  for (const auto& [loss, gradient] : {std::pair(NAN, 0.0F), {0.0F, NAN}}) {
    Stepper run(device(), "adamw", {.accumulate = 2});
    const Floats start = run.snapshot().at("0.weight");
    run.step(loss, gradient);
    run.step();
    run.step();
    EXPECT_EQ(run.snapshot().at("0.weight"), start);
    EXPECT_GE(run.updater.skipped_steps(), 1);
    run.step();
    Stepper clean(device(), "adamw", {.accumulate = 2});
    clean.step();
    clean.step();
    EXPECT_NE(run.snapshot().at("0.weight"), start);
    EXPECT_EQ(run.snapshot().at("0.weight"), clean.snapshot().at("0.weight"));
  }
}

TEST_P(Guard, RoundedCopiesFollowTheWeightsAndTheirAverages) {
  Stepper run(device(), "sgd", {.average_decay = 0.5});
  run.step();
  run.step();
  for (Parameters* store : {&run.net.parameters, run.updater.averaged()}) {
    const Parameter& weight = *store->find("0.weight");
    const Tensor& read = weight.rounded ? weight.rounded : weight.master;
    EXPECT_EQ(read.values(), Tensor::from(weight.values(), read.type()).values());
  }
}

TEST(Updater, APlainStepEndsInThreeOps) {
  const Stepper run({}, "sgd", {});
  std::vector<std::string> names;
  for (const Node* node : run.net.graph.nodes()) {
    if (node->scope == "optimizer") names.push_back(node->op->name());
  }
  EXPECT_THAT(names, testing::ElementsAre("inspect_gradients", "sgd", "running_averages"));
}

TEST(Updater, RefusesSettingsThatCannotTakeEffect) {
  const auto with = [](const UpdateOptions& options) {
    return [options] { Stepper({}, "sgd", options); };
  };
  const auto sgd = configure(registry().optimizers, "sgd");
  EXPECT_THAT(with({.groups = {{{"*.bias", "fc.*"}, sgd}}}), refuses(R"("fc.*" matches no)"));
  EXPECT_THAT(with({.groups = {{{"0.*"}, sgd}, {{"0.bias"}, sgd}}}), refuses("groups before it"));
  EXPECT_THAT(with({.clip_norm = 0.0F}), refuses("must be above 0"));
  EXPECT_THAT(with({.accumulate = 0}), refuses("must be at least 1"));
  EXPECT_THAT(with({.average_decay = 1.0}), refuses("below 1"));
  const auto adamw = configure(registry().optimizers, "adamw", {{"betas", std::vector{0.9, 1.0}}});
  EXPECT_THAT(with({.groups = {{{"*"}, adamw}}}), refuses("two numbers below 1"));
}

}  // namespace
}  // namespace wick::test
