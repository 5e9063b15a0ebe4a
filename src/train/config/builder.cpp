#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/json.h"
#include "wick/config_builder.h"

namespace wick {
namespace {

Json setting_json(const Setting& setting) {
  return std::visit(
      []<class T>(const T& value) -> Json {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return nullptr;
        } else {
          return value;
        }
      },
      setting.value);
}

}  // namespace

std::string ConfigBuilder::add(const std::string& type,
                               const std::map<std::string, Setting>& options,
                               const std::vector<std::string>& inputs) {
  Json layer{{"name", std::to_string(layers_.size())}};
  for (const auto& [key, setting] : options) layer[key] = setting_json(setting);
  layer["type"] = type;
  if (!inputs.empty()) layer["inputs"] = inputs;
  layers_.push_back(to_text(layer));
  const Json& name = layer["name"];
  return name.is_string() ? name.get<std::string>() : to_text(name);
}

void ConfigBuilder::set(const std::string& path, const Setting& value) {
  const auto* text = std::get_if<std::string>(&value.value);
  overrides_.push_back(path + "=" + (text != nullptr ? *text : to_text(setting_json(value))));
}

Config ConfigBuilder::build(const Registry& registry) const {
  return parse_config(fmt::format(R"({{"model": [{}]}})", fmt::join(layers_, ",")), "config",
                      overrides_, registry);
}

}  // namespace wick
