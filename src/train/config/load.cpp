#include <algorithm>

#include "io/file.h"
#include "train/config/data_section.h"

namespace wick {
namespace {

namespace fs = std::filesystem;
using Kind = Option::Kind;

constexpr std::size_t largest_config = 16 << 20;

std::vector<Option> train_options() {
  constexpr double largest_seed = (1LL << 53) - 1;
  return {
      Option{"epochs", Kind::integer, "Passes over the data."}.at_least(1).by_default(10.0),
      Option{"batch_size", Kind::integer, "Images in a step."}.at_least(1).by_default(128.0),
      Option{"seed", Kind::integer, "Decides every draw."}.within(0, largest_seed).by_default(0.0),
      Option{"precision", Kind::text, "The type that activations have."}
          .one_of({"auto", "bf16", "fp32"})
          .by_default("auto"),
      Option{"eval_every", Kind::integer, "Epochs between evaluations."}.at_least(0).by_default(
          1.0),
      Option{"fuse", Kind::flag, "Merge neighbouring ops."}.by_default(true),
      Option{"reuse_memory", Kind::flag, "Let values share memory."}.by_default(true),
      Option{"capture", Kind::flag, "Replay the step as one CUDA graph."}.by_default(true)};
}

Json default_sections() {
  return {{"augment", Json::object()},
          {"loss", {{"type", "cross_entropy"}}},
          {"optimizer",
           {{"type", "sgd"},
            {"lr", 0.05},
            {"momentum", 0.9},
            {"nesterov", true},
            {"weight_decay", 5e-4}}},
          {"schedule", {{"type", "linear"}, {"warmup", 0.1}}},
          {"train", Json::object()}};
}

TrainConfig read_train_section(const Json& section, const Place& place) {
  const Options options = place.options(section, "train", train_options());
  return {.epochs = options.integer("epochs"),
          .batch_size = options.integer("batch_size"),
          .seed = static_cast<std::uint64_t>(options.integer("seed")),
          .precision = options.text("precision"),
          .eval_every = options.integer("eval_every"),
          .fuse = options.flag("fuse"),
          .compile = {.reuse_memory = options.flag("reuse_memory"),
                      .capture = options.flag("capture")}};
}

template <class Entry>
Configured<Entry> read_choice(const Json& section, const Catalog<Entry>& catalog,
                              const Place& place) {
  const Entry& entry = place.find(catalog, place.type(section));
  return {entry, place.options(section, entry.type, entry.options, {"type"})};
}

/// A setting in the wrong section is told where it belongs, which is more use than a spelling.
void reject_misplaced(const Json& document, const std::string& source, const Registry& registry) {
  std::map<std::string, std::string> homes;
  for (const Option& option : data_options()) homes[option.name] = "data";
  for (const Option& option : augment_options()) homes[option.name] = "augment";
  for (const Option& option : train_options()) homes[option.name] = "train";
  for (const auto& optimizer : registry.optimizers.all()) {
    for (const Option& option : optimizer.options) homes.emplace(option.name, "optimizer");
  }
  for (const auto& schedule : registry.schedules.all()) {
    for (const Option& option : schedule.options) homes.emplace(option.name, "schedule");
  }
  for (const std::string section : {"", "data", "augment", "train"}) {
    const auto found = document.find(section);
    const Json& object = section.empty() || found == document.end() ? document : *found;
    for (const auto& [key, home] : homes) {
      if (home == section || !object.contains(key)) continue;
      Place{source, section}.fail(excerpt(key) + " belongs in " + excerpt(home));
    }
  }
}

}  // namespace

Config parse_config(std::string_view text, const fs::path& source,
                    const std::vector<std::string>& overrides, const Registry& registry) {
  const std::string name = source.string();
  const Place top{name, {}};
  Json document = parse_json(text, name);
  top.require(document.is_object(), "the config", document, "an object");

  // Both come before the overrides, which change the defaults and whose paths are their own.
  const Json defaults = default_sections();
  for (const auto& [key, section] : defaults.items()) document.emplace(key, section);
  if (document.contains("data") && document["data"].contains("path")) {
    Json& path = document["data"]["path"];
    if (path.is_string() && !path.get<std::string>().empty()) {
      path = (source.parent_path() / path.get<std::string>()).string();
    }
  }
  for (const std::string& assignment : overrides) apply_override(document, assignment);

  reject_misplaced(document, name, registry);
  top.require_keys(
      document, "the config",
      {"data", "augment", "blocks", "model", "loss", "optimizer", "schedule", "train"});
  for (const char* key : {"data", "model"}) {
    if (!document.contains(key)) top.fail("the config needs " + excerpt(key));
  }
  return {.source = name,
          .data = read_data_section(document["data"], {name, "data"}),
          .augment = read_augment_section(document["augment"], {name, "augment"}),
          .layers = expand_model(document, name, registry),
          .loss = read_choice(document["loss"], registry.losses, {name, "loss"}),
          .optimizer = read_choice(document["optimizer"], registry.optimizers, {name, "optimizer"}),
          .schedule = read_choice(document["schedule"], registry.schedules, {name, "schedule"}),
          .train = read_train_section(document["train"], {name, "train"}),
          .fusions = registry.fusions};
}

Config load_config(const fs::path& file, const std::vector<std::string>& overrides,
                   const Registry& registry) {
  return parse_config(read_file(file, largest_config), file, overrides, registry);
}

}  // namespace wick
