#include "train/frozen.h"

#include <map>

#include "train/network.h"
#include "train/patterns.h"

namespace wick {

Frozen find_frozen(const Config& config, Parameters& parameters) {
  if (config.train.freeze.empty()) return {};
  declare_parameters(config, parameters);
  const auto fail = [&](const std::string& message) {
    throw InputError(config.source + ": train: " + message);
  };
  Matches matches =
      match(config.train.freeze, names_of(parameters), "freeze", "tensor of the model");
  if (!matches.complaints.empty()) fail(matches.complaints.front());

  Frozen frozen{std::move(matches.names), {}};
  std::map<std::string, std::string> moving;
  for (const Parameter& parameter : parameters.all()) {
    if (parameter.role != ParameterSpec::Role::state) continue;
    const std::string layer = parameter.name.substr(0, parameter.name.rfind('.'));
    if (frozen.tensors.contains(parameter.name)) {
      frozen.layers.insert(layer);
    } else {
      moving[layer] = parameter.name;
    }
  }
  for (const auto& [layer, tensor] : moving) {
    if (!frozen.layers.contains(layer)) continue;
    fail("\"freeze\" leaves out " + tensor + ", but a layer's statistics freeze together");
  }
  return frozen;
}

}  // namespace wick
