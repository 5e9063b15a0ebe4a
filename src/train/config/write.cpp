#include "train/config/write.h"

#include <cmath>

#include "io/file.h"
#include "train/config/data_section.h"

namespace wick {
namespace {

Object plain_number(double value) {
  const bool is_whole = value == std::floor(value) && std::abs(value) < 0x1p63;
  return is_whole ? Object(static_cast<std::int64_t>(value)) : Object(value);
}

Object choice(const Definition& definition, const Options& options,
              Object front = Object::object()) {
  front["type"] = definition.type;
  for (const Option& option : definition.options) {
    if (options.has(option.name)) front[option.name] = json_of(options.values().at(option.name));
  }
  return front;
}

Object object_of(const WeightsConfig& weights) {
  return {{"path", resolved(weights.path).string()},
          {"replace", weights.replace},
          {"ignore", weights.ignore}};
}

Object object_of(const TrainConfig& train) {
  Object object{{"epochs", train.epochs},
                {"batch_size", train.batch_size},
                {"seed", train.seed},
                {"precision", train.precision},
                {"eval_every", train.eval_every}};
  if (!train.freeze.empty()) object["freeze"] = train.freeze;
  if (train.update.clip_norm) object["clip_norm"] = *train.update.clip_norm;
  if (train.update.accumulate > 1) object["accumulate"] = train.update.accumulate;
  if (train.update.average_decay) object["average_decay"] = *train.update.average_decay;
  if (train.patience > 0) object["patience"] = train.patience;
  if (train.selects()) {
    object["keep_best"] = train.keep_best;
    object["select_by"] = train.select_by;
  }
  if (train.sync_batch_norm) object["sync_batch_norm"] = true;
  object["fuse"] = train.fuse;
  object["reuse_memory"] = train.compile.reuse_memory;
  object["capture"] = train.compile.capture;
  return object;
}

}  // namespace

std::string dump(const Object& value) {
  return value.dump(-1, ' ', false, Object::error_handler_t::replace);
}

Object json_of(const OptionValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* single = std::get_if<double>(&value)) return plain_number(*single);
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const auto* list = std::get_if<std::vector<double>>(&value);
  if (list == nullptr) return nullptr;
  Object numbers = Object::array();
  for (const double each : *list) numbers.push_back(plain_number(each));
  return numbers;
}

Object json_of(const Config& config) {
  Object model = Object::array();
  for (const LayerConfig& layer : config.layers) {
    model.push_back(choice(layer.definition, layer.options,
                           {{"type", ""}, {"name", layer.name}, {"inputs", layer.inputs}}));
  }
  Object object{
      {"data", object_of(config.data)}, {"augment", object_of(config.augment)}, {"model", model}};
  if (config.weights) object["weights"] = object_of(*config.weights);
  object["loss"] = choice(config.loss.definition, config.loss.options);
  object["optimizer"] = choice(config.optimizer.definition, config.optimizer.options);
  for (const auto& [patterns, optimizer, schedule, freeze_after] : config.train.update.groups) {
    Object group = choice(optimizer.definition, optimizer.options, {{"match", patterns}});
    if (schedule) group["schedule"] = choice(schedule->definition, schedule->options);
    if (freeze_after < 1) group["freeze_after"] = freeze_after;
    object["optimizer"]["groups"].push_back(group);
  }
  object["schedule"] = choice(config.schedule.definition, config.schedule.options);
  object["train"] = object_of(config.train);
  return object;
}

// One line for each section and each layer, as people write configs.
std::string to_json(const Config& config) {
  const Object sections = json_of(config);
  std::string text;
  for (const auto& [key, section] : sections.items()) {
    text += (text.empty() ? "{\n  \"" : ",\n  \"") + key + "\": ";
    if (!section.is_array()) {
      text += dump(section);
      continue;
    }
    for (const Object& layer : section) {
      text += (&layer == &section.front() ? "[\n    " : ",\n    ") + dump(layer);
    }
    text += "\n  ]";
  }
  return text + "\n}";
}

}  // namespace wick
