#include "train/starting_weights.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/shapes_only.h"
#include "io/json.h"
#include "train/log.h"
#include "train/model_file.h"
#include "train/network.h"
#include "train/patterns.h"

namespace wick {
namespace {

using Names = std::vector<std::string>;

/// Empty if the stored tensor will do.
std::string misfit(const StoredTensor& stored, const Parameter& parameter) {
  if (stored.shape != parameter.file_shape.sizes()) {
    return fmt::format(
        "is {} in the file, but {} in the model",
        stored.shape.empty() ? "one value" : fmt::to_string(fmt::join(stored.shape, "x")),
        parameter.file_shape.str());
  }
  if (stored.dtype == "I64" || stored.dtype == "U8") return "holds integers";
  const auto is_finite = [](float value) { return std::isfinite(value); };
  return std::ranges::all_of(stored.values, is_finite) ? "" : "has values that are not finite";
}

std::string section(const char* heading, const Names& lines) {
  return lines.empty() ? "" : fmt::format("\n  {}:\n    {}", heading, fmt::join(lines, "\n    "));
}

}  // namespace

StartingWeights::StartingWeights(const Config& config)
    : source_(config.source), settings_(config.weights.value_or(WeightsConfig{})) {
  if (!config.weights) return;
  within(config, "weights", [&] {
    settings_.path = model_file_in(settings_.path);
    file_ = read_safetensors(settings_.path);
    // A copy in half precision keeps the metadata, but cannot match its checksum.
    const auto is_exact = [](const auto& entry) {
      return entry.second.dtype == "F32" || entry.second.dtype == "U8";
    };
    if (file_.metadata.contains(config_key) && std::ranges::all_of(file_.tensors, is_exact)) {
      require_intact(file_, settings_.path.string());
    }
  });
  drop_run_state(file_);
  // PyTorch needs these counters only for batch norm without a momentum.
  std::erase_if(file_.tensors,
                [](const auto& entry) { return entry.first.ends_with(".num_batches_tracked"); });
  require_normalization(config);
}

void StartingWeights::require_normalization(const Config& config) const {
  if (!config.data.mean.empty() && !config.data.deviation.empty()) return;
  std::string advice =
      R"(for ImageNet weights from torchvision or timm, that is usually "mean": [0.485, 0.456, )"
      R"(0.406], "std": [0.229, 0.224, 0.225])";
  if (const auto found = file_.metadata.find(config_key); found != file_.metadata.end()) {
    const Json trained = parse_json(found->second, settings_.path.string());
    const auto stored = [&](const char* path) {
      const Json::json_pointer at(path);
      return trained.contains(at) ? to_text(trained[at]) : "null";
    };
    advice = fmt::format(R"({} has "mean": {}, "std": {})", settings_.path.string(),
                         stored("/data/mean"), stored("/data/std"));
  }
  throw InputError(
      source_ + R"(: data: imported weights need the "mean" and "std" they were trained with; )" +
      advice);
}

void StartingWeights::assign_to(Parameters& parameters) const {
  if (settings_.path.empty()) return;
  Names spare;
  for (const auto& [name, tensor] : file_.tensors) {
    if (parameters.find(name) == nullptr) spare.push_back(name);
  }
  const Names names = names_of(parameters);
  const Matches replaced = match(settings_.replace, names, "replace", "tensor of the model");
  const Matches ignored = match(settings_.ignore, spare, "ignore", "unused tensor of the file");
  std::erase_if(spare, [&](const std::string& name) { return ignored.names.contains(name); });

  Names missing;
  Names misfits;
  for (const Parameter& parameter : parameters.all()) {
    if (replaced.names.contains(parameter.name)) continue;
    const auto found = file_.tensors.find(parameter.name);
    if (found == file_.tensors.end()) {
      missing.push_back(parameter.name);
    } else if (const std::string fault = misfit(found->second, parameter); !fault.empty()) {
      misfits.push_back(parameter.name + " " + fault);
    }
  }
  Names idle = replaced.complaints;
  idle.append_range(ignored.complaints);
  if (replaced.names.size() == names.size()) idle.emplace_back(R"("replace" takes every tensor)");
  const std::string faults =
      section(R"(missing from the file (name them in "replace" to start them afresh))", missing) +
      section(R"(unfit (name them in "replace" to start them afresh))", misfits) +
      section(R"(unused by the model (name them in "ignore" to leave them out))", spare) +
      section("patterns to correct", idle);
  if (!faults.empty()) {
    throw InputError(fmt::format("{}: weights: {} does not fit the model{}", source_,
                                 settings_.path.string(), faults));
  }

  for (const std::string& name : names) {
    if (!replaced.names.contains(name))
      parameters.find(name)->assign(file_.tensors.at(name).values);
  }
  log(LogLevel::info, fmt::format("{} tensors come from {}, and {} start afresh",
                                  names.size() - replaced.names.size(), settings_.path.string(),
                                  replaced.names.size()));
}

void StartingWeights::check(const Config& config) const {
  if (settings_.path.empty()) return;
  Parameters parameters(shapes_only, DType::f32, 0);
  declare_parameters(config, parameters);
  assign_to(parameters);
}

}  // namespace wick
