#include <cmath>

#include "io/safetensors.h"
#include "support/training.h"
#include "wick/measure.h"

namespace wick::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// Each test starts from a model that was trained on the task.
class FineTuning : public OnTask {
 protected:
  void SetUp() override {
    OnTask::SetUp();
    if (IsSkipped()) return;
    common = {"data.mean=0.4", "data.std=0.3", "model.pool.type=max_pool", "train.epochs=1"};
    first = tensors_of(run({}, "first").model);
    common.push_back(start_from("first"));
  }

  /// The first model as PyTorch would save it.
  Safetensors state_dict() const {
    Safetensors file = read_safetensors(folder / "first/model.safetensors");
    file.metadata.clear();
    file.tensors["bn1.num_batches_tracked"] = {{}, {12}};
    return file;
  }

  std::string start_from_file(const Safetensors& file) const {
    write_safetensors(folder / "file", file);
    return start_from("file");
  }

  auto attempt(const Overrides& overrides) {
    return [this, overrides] { run(overrides, "refused"); };
  }

  std::vector<std::string> changed(const Overrides& overrides) {
    std::vector<std::string> names;
    for (const auto& [name, values] : tensors(overrides)) {
      if (values != first[name]) names.push_back(name);
    }
    return names;
  }

  Tensors first;
};

WICK_ON_BOTH_DEVICES(FineTuning);

TEST_P(FineTuning, ZeroEpochsMakeAModelWithoutData) {
  const Overrides convert{start_from_file(state_dict()), "train.epochs=0", "data.path=none",
                          "data.size=8", "data.channels=1"};
  EXPECT_EQ(tensors_of(Model::load(run(convert, "converted").folder, {.device = "cpu"})), first);
  EXPECT_NO_THROW(check(config(convert)));
  EXPECT_THAT(attempt({"train.epochs=0"}), refuses(R"(needs "size" and "channels")"));
}

TEST_P(FineTuning, AReplacedHeadStartsAsItWouldWithoutTheFile) {
  common.insert(common.end(), {"model.fc.features=7", "optimizer.lr=0", "train.freeze=bn1.*"});
  const Tensors fresh = tensors({"weights=null"});
  for (const auto& [name, values] : tensors({"weights.replace=fc.*"})) {
    EXPECT_EQ(values, (name.starts_with("fc.") ? fresh : first).at(name)) << name;
  }
}

TEST_P(FineTuning, OneErrorListsAllThatDoesNotFit) {
  Safetensors file = state_dict();
  file.tensors.erase("bn1.running_var");
  file.tensors["aux.weight"] = {{1}, {0}};
  file.tensors["conv2.bias"].values[3] = NAN;
  Overrides overrides{start_from_file(file), "model.fc.features=5", "weights.replace=fc"};
  const auto lists_all = testing::ThrowsMessage<InputError>(
      AllOf(HasSubstr("afresh):\n    bn1.running_var\n"), HasSubstr("out):\n    aux.weight\n"),
            HasSubstr("fc.weight is 4x128 in the file, but 5x128 in the model"),
            HasSubstr("fc.bias is 4 in"), HasSubstr("conv2.bias has values that are not finite"),
            HasSubstr(R"(did you mean "fc.*"?)"), Not(HasSubstr("num_batches_tracked"))));
  EXPECT_THAT(attempt(overrides), lists_all);
  EXPECT_THAT([&] { check(config(overrides)); }, lists_all);
  EXPECT_FALSE(exists(folder / "refused"));
  overrides.back() = R"(weights.replace=["fc.*","bn1.running_var","conv2.bias"])";
  overrides.emplace_back("weights.ignore=aux.*");
  EXPECT_NO_THROW(run(overrides));
  EXPECT_THAT(attempt({"weights.ignore=fc.*"}), refuses("matches no unused tensor of the file"));
  EXPECT_THAT(attempt({"weights.replace=*"}), refuses("takes every tensor"));
}

TEST_P(FineTuning, RefusesADamagedOrMissingFile) {
  Safetensors file = read_safetensors(folder / "first/model.safetensors");
  file.tensors["fc.bias"].values[0] += 1;
  EXPECT_THAT(attempt({start_from_file(file)}), refuses("checksum does not match"));
  EXPECT_THAT(attempt({start_from("none")}), refuses("none: cannot read the file"));
}

TEST_P(FineTuning, AsksForTheNormalizationAndSuggestsIt) {
  EXPECT_THAT(attempt({"data.std=null"}), refuses(R"(has "mean": [0.4], "std": [0.3])"));
  EXPECT_THAT(attempt({start_from_file(state_dict()), "data.mean=null"}),
              refuses("[0.485, 0.456, 0.406]"));
}

TEST_P(FineTuning, OnlyWhatIsNotFrozenChanges) {
  using testing::ElementsAre;
  common.emplace_back("optimizer.weight_decay=0.1");
  EXPECT_THAT(changed({R"(train.freeze=["conv?.*","bn1.*"])", "train.average_decay=0.7"}),
              ElementsAre("fc.bias", "fc.weight"));
  EXPECT_THAT(changed({R"(train.freeze=["*.running_*","conv2.*","fc.*"])"}),
              ElementsAre("bn1.bias", "bn1.weight", "conv1.weight"));
  EXPECT_THAT(changed({R"(train.freeze=["*.weight","bn1.bias","conv2.bias"])"}),
              ElementsAre("bn1.running_mean", "bn1.running_var", "fc.bias"));
}

// With the training set as the test set, a step's loss is the evaluation's. A small step lowers it
// by the step's squared length over the rate, but only along the true gradient.
TEST_P(FineTuning, FrozenBatchNormUsesItsRunningMomentsBothWays) {
  folder.write_split("t10k", 200);
  Safetensors file = state_dict();
  file.tensors["bn1.running_mean"].values.assign(8, 0.5F);
  constexpr double rate = 1e-3;
  Tensors stepped =
      tensors({start_from_file(file), R"(train.freeze=["bn1.*","conv2.*","fc.*"])",
               R"(optimizer={"type":"sgd","lr":1e-3})", R"(schedule={"type":"constant"})",
               "train.batch_size=200", "train.precision=fp32"});
  double squared_length = 0;
  for (std::size_t i = 0; i < stepped["conv1.weight"].size(); ++i) {
    squared_length += std::pow(stepped["conv1.weight"][i] - first["conv1.weight"][i], 2);
  }
  const double fall = epochs[0].loss - epochs[0].evaluation.value_or(Evaluation{}).loss;
  EXPECT_NEAR(fall / (squared_length / rate), 1, 0.02);
}

TEST_P(FineTuning, BackwardStopsWhereNothingBelowTrains) {
  common.insert(common.end(), {"data.size=8", "data.channels=1"});
  constexpr double forward = 2.0 * 16 * (64 * 8 * 9 + 16 * 8 * 72 + 4 * 128);
  EXPECT_EQ(check(config({R"(train.freeze=["conv*","bn1.*"])"}), false).flops,
            forward + 2.0 * 16 * 4 * 128);
}

TEST_P(FineTuning, TheResolvedConfigTrainsTheSameModel) {
  Config given =
      config({"weights.replace=fc.*", "train.freeze=conv1.*", "train.clip_norm=0.3",
              "train.accumulate=2", "train.average_decay=0.5",
              R"(optimizer.groups=[{"match":"fc.*","type":"adamw"},{"match":"bn*","lr":1}])"});
  given.train.compile.choose_variant = {};
  const Tensors once = tensors_of(train(given, {device().str(), folder / "run"}).model);
  EXPECT_EQ(tensors_of(train(load_config(folder / "run/config.json"), {device().str()}).model),
            once);
}

TEST(TrainingOptions, ErrorsNameThePlaceAndTheCure) {
  const std::vector<std::pair<Overrides, std::string>> cases{
      {{"train.freeze=conv1"},
       R"(train: "conv1" in "freeze" matches no tensor of the model; did you mean "conv1.*"?)"},
      {{"train.freeze=*"}, "leaves nothing to train"},
      {{"train.freeze=true"}, R"("freeze" is true, but must be a name or a list)"},
      {{"train.freeze=bn1.running_mean"}, "leaves out bn1.running_var"},
      {{"freeze=a"}, R"("freeze" belongs in "train")"},
      {{"optimizer.clip_norm=1"}, R"(optimizer: sgd has no option "clip_norm")"},
      {{"train.clip_norm=0"}, "must be above 0"},
      {{"train.average_decay=1"}, "must be below 1"},
      {{"train.accumulate=0"}, R"("accumulate" of train is 0)"},
      {{"train.select_by=loss"}, R"(no effect without "keep_best" or "patience")"},
      {{"train.patience=2", "train.eval_every=0"}, "no epochs to choose from"},
      {{"train.keep_best=true"}, R"("keep_best" needs a validation split)"},
      {{"train.patience=1"}, R"("validation": 0.1)"},
      {{"weights=file"}, R"(must be an object, such as {"path": FILE})"},
      {{"weights.replace=fc.*"}, R"(weights needs "path")"},
      {{"optimizer.groups={}"}, R"("groups" is {}, but must be a list)"},
      {{R"(optimizer.groups=[{"lr":1}])"}, R"(groups[0]: this is {"lr":1}, but must be an object)"},
      {{R"(optimizer.groups=[{"match":"*","betas":1}])"},
       R"(groups[0]: sgd has no option "betas")"},
      {{R"(optimizer.groups=[{"match":"head.*"}])"}, R"("head.*" matches no trained parameter)"},
      {{R"(optimizer.groups=[{"match":"fc.*"}])", "train.freeze=fc.*"}, "no trained parameter"},
      {{R"(optimizer.groups=[{"match":"fc.*"},{"match":"fc.bias"}])"}, "the groups before it"}};
  const Scratch folder;
  for (const auto& each : cases) {
    EXPECT_THAT([&] { check(folder.task(each.first)); }, refuses(each.second));
    EXPECT_THAT([&] { train(folder.task(each.first), {"cpu"}); }, refuses(each.second));
  }
}

TEST(TrainingOptions, TheExampleIsResNet18) {
  const CheckReport report =
      check(load_config("configs/finetune.json", {"model.fc.features=1000"}), false);
  EXPECT_EQ(report.parameters, 11'689'512);
}

TEST(TrainingOptions, TheWeightsPathIsRelativeToWhereItWasWritten) {
  const std::string text =
      R"({"data": {"path": "d"}, "weights": {"path": "w"}, "model": [{"type": "flatten"}]})";
  const auto path = [&](const Overrides& overrides) {
    return parse_config(text, "some/net.json", overrides).weights.value_or(WeightsConfig{}).path;
  };
  EXPECT_EQ(path({}), "some/w");
  EXPECT_EQ(path({"weights.path=2024"}), "2024");
}

}  // namespace
}  // namespace wick::test
