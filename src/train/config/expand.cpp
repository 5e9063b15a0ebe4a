#include <algorithm>
#include <set>

#include "train/config/blocks.h"
#include "train/config/sections.h"

namespace wick {
namespace {

constexpr std::size_t deepest_blocks = 16;

/// One list of layers being expanded: the model, or one use of a block.
struct Scope {
  /// In front of its layers' names.
  std::string prefix;
  /// In front of their positions, in messages.
  std::string path;
  Arguments arguments;
  /// From the names of the list's inputs to the layers behind them.
  std::map<std::string, std::string> inputs;
  std::size_t depth = 0;
};

/// Turns the model's nested lists into one list in which every name is written in full.
class Expander {
 public:
  Expander(const Json& document, std::string source, const Registry& registry)
      : source_(std::move(source)),
        registry_(registry),
        blocks_(read_blocks(document, source_, registry)) {}

  std::vector<LayerConfig> expand(const Json& model) {
    const std::string input(network_input);
    const std::string output = expand_list(model, {"", "model", {}, {{input, input}}}, input);
    if (layers_.empty()) Place{source_, "model"}.fail("every layer is switched off");
    std::set<std::string> read{output};
    for (const LayerConfig& layer : layers_) read.insert_range(layer.inputs);
    for (const LayerConfig& layer : layers_) {
      if (read.contains(layer.name)) continue;
      Place{source_, layer.origin}.fail("nothing reads the output of " + excerpt(layer.name) +
                                        "; name it in a later layer's \"inputs\", or remove it");
    }
    for (const auto& [name, block] : blocks_) {
      if (!used_.contains(name)) Place{source_, "blocks." + name}.fail("nothing uses this block");
    }
    return std::move(layers_);
  }

 private:
  /// This and the next two return the name of the layer that gives the result.
  std::string expand_list(const Json& list, const Scope& scope, std::string previous) {
    Place{source_, scope.path}.require(list.is_array() && !list.empty(), "this", list,
                                       "a list of at least one layer");
    for (std::size_t i = 0; i < list.size(); ++i) {
      const Place place{source_, scope.path + "[" + std::to_string(i) + "]"};
      count_bytes(list[i], place);
      previous =
          expand_entry(scope.arguments.substitute(list[i], place), i, scope, previous, place);
    }
    return previous;
  }

  std::string expand_entry(const Json& entry, std::size_t position, const Scope& scope,
                           const std::string& previous, const Place& place) {
    place.type(entry);
    Json common = Json::object();
    for (const Option& option : structure_) {
      if (entry.contains(option.name)) common[option.name] = entry[option.name];
    }
    const Options structure = place.options(common, "a layer", structure_);
    const std::string own =
        structure.has("name") ? structure.text("name") : std::to_string(position);
    place.require(!own.empty() && !scope.inputs.contains(own), "\"name\"", own,
                  "neither empty nor the name of an input");
    const std::string name = scope.prefix + own;
    require_short(name, place);

    Names inputs = place.names(entry, "inputs");
    place.require(inputs.size() <= most_entries, "the number of inputs", inputs.size(),
                  "at most " + std::to_string(most_entries));
    for (std::string& input : inputs) input = look_up(input, scope, place);
    if (inputs.empty()) inputs = {previous};

    const bool enabled = structure.flag("if");
    if (!structure.has("repeat")) {
      if (entry.contains("first")) place.fail(R"("first" needs "repeat")");
      return expand_once(entry, name, inputs, enabled, scope, place);
    }
    for (std::int64_t i = 0; i < structure.integer("repeat"); ++i) {
      inputs[0] = expand_once(i == 0 ? with_first(entry, place) : entry,
                              name + "." + std::to_string(i), inputs, enabled, scope, place);
    }
    return define(name, inputs[0], place);
  }

  std::string expand_once(const Json& entry, const std::string& name, const Names& inputs,
                          bool enabled, const Scope& scope, const Place& place) {
    if (++entries_ > most_entries) {
      place.fail("the model expands past the limit of " + std::to_string(most_entries) +
                 " layers and blocks");
    }
    count_bytes(entry, place);
    count_bytes(inputs, place);
    const std::string type = place.type(entry);
    const auto found = blocks_.find(type);
    if (found == blocks_.end()) {
      const LayerDefinition& definition = find_layer(type, place);
      Options options = place.options(entry, definition.type, definition.options, layer_keys);
      if (enabled) layers_.push_back({{definition, std::move(options)}, name, inputs, place.path});
      return define(name, enabled ? name : inputs[0], place);
    }

    used_.insert(type);
    const Block& block = found->second;
    Scope inner{name + ".",
                place.path + " > blocks." + type + ".layers",
                Arguments::of(entry, type, block, place),
                {},
                scope.depth + 1};
    count_bytes(inner.arguments.values, place);
    if (!enabled) return define(name, inputs[0], place);
    if (inner.depth > deepest_blocks) {
      Place{source_, "blocks." + type}.fail("blocks are nested deeper than the limit of " +
                                            std::to_string(deepest_blocks) +
                                            "; does this one contain itself?");
    }
    if (inputs.size() != block.inputs.size()) {
      place.fail(type + " takes the inputs " + excerpt(block.inputs) + ", but is given " +
                 excerpt(inputs));
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) inner.inputs[block.inputs[i]] = inputs[i];
    return define(name, expand_list(*block.layers, inner, inputs[0]), place);
  }

  static Json with_first(Json entry, const Place& place) {
    const Json first = entry.value("first", Json::object());
    const auto is_given = [&](const std::string& key) { return first.contains(key); };
    place.require(first.is_object() && std::ranges::none_of(layer_keys, is_given), "\"first\"",
                  first, "an object of options for the first copy");
    entry.update(first);
    return entry;
  }

  /// Everything that is read or copied counts, which bounds both time and memory.
  void count_bytes(const Json& handled, const Place& place) {
    bytes_ += to_text(handled).size();
    if (bytes_ > largest_config) place.fail("the model expands past the limit of 16 MiB");
  }

  const LayerDefinition& find_layer(const std::string& type, const Place& place) const {
    if (const auto* found = registry_.layers.find(as_listed(registry_.layers, type))) return *found;
    Names known;
    for (const LayerDefinition& layer : registry_.layers.all()) known.push_back(layer.type);
    for (const auto& [name, block] : blocks_) known.push_back(name);
    place.fail("there is no layer " + excerpt(type) + "; " + suggest(type, known));
  }

  std::string look_up(const std::string& name, const Scope& scope, const Place& place) const {
    if (scope.inputs.contains(name)) return scope.inputs.at(name);
    if (outputs_.contains(scope.prefix + name)) return outputs_.at(scope.prefix + name);
    Names known;
    for (const auto& [input, layer] : scope.inputs) known.push_back(input);
    for (const auto& [full, layer] : outputs_) {
      if (full.starts_with(scope.prefix)) known.push_back(full.substr(scope.prefix.size()));
    }
    place.fail("no earlier layer is named " + excerpt(name) + "; " + suggest(name, known));
  }

  std::string define(const std::string& name, const std::string& layer, const Place& place) {
    require_short(name, place);
    if (!outputs_.emplace(name, layer).second) {
      place.fail("an earlier layer already has the name " + excerpt(name));
    }
    return layer;
  }

  std::string source_;
  const Registry& registry_;
  std::map<std::string, Block> blocks_;
  std::vector<Option> structure_ = structure_options();
  std::set<std::string> used_;
  /// From each full name to the layer that gives its output.
  std::map<std::string, std::string> outputs_;
  std::vector<LayerConfig> layers_;
  std::size_t entries_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace

std::vector<Option> structure_options() {
  using Kind = Option::Kind;
  return {Option{"name", Kind::text, "Its position if left out."}.optional(),
          Option{"repeat", Kind::integer, "Copies in a row."}.within(1, most_entries).optional(),
          Option{"if", Kind::flag, "If false, the input passes through."}.by_default(true)};
}

std::vector<LayerConfig> expand_model(const Json& document, const std::string& source,
                                      const Registry& registry) {
  return Expander(document, source, registry).expand(document["model"]);
}

}  // namespace wick
