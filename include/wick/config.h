#pragma once

// A config after validation: blocks expanded, defaults filled in. docs/config.md has the format.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "wick/data_config.h"
#include "wick/executable.h"
#include "wick/registry.h"

namespace wick {

/// The name by which layers read the network's input.
inline constexpr std::string_view network_input = "input";

struct LayerConfig : Configured<LayerDefinition> {
  /// Unique, with the names of enclosing blocks in front: "layer1.0.conv1".
  std::string name;
  /// Earlier layers, or `network_input`.
  std::vector<std::string> inputs;
  /// Where it stands in the config, for messages.
  std::string origin;
};

struct TrainConfig {
  std::int64_t epochs = 0;
  std::int64_t batch_size = 0;
  std::uint64_t seed = 0;
  /// "auto", "bf16" or "fp32".
  std::string precision;
  /// In epochs; 0 evaluates only after the last.
  std::int64_t eval_every = 0;
  bool fuse = true;
  CompileOptions compile;
};

struct Config {
  /// The file that it came from, for messages.
  std::string source;
  DataConfig data;
  AugmentConfig augment;
  /// In the order in which they run. The last gives the network's output.
  std::vector<LayerConfig> layers;
  Configured<LossDefinition> loss;
  Configured<OptimizerDefinition> optimizer;
  Configured<ScheduleDefinition> schedule;
  TrainConfig train;
  std::vector<Fusion> fusions;
};

/// Each override is "PATH=VALUE", such as "train.epochs=3". Throws InputError, naming the file and
/// the place in it. It starts no device and reads no data.
Config load_config(const std::filesystem::path& file,
                   const std::vector<std::string>& overrides = {},
                   const Registry& registry = builtin_registry());

/// The same from text. `source` names it in messages, and paths are relative to its folder.
Config parse_config(std::string_view text, const std::filesystem::path& source = "config",
                    const std::vector<std::string>& overrides = {},
                    const Registry& registry = builtin_registry());

/// A config that parses to the same, from any folder.
std::string to_json(const Config& config);

}  // namespace wick
