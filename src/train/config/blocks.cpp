#include "train/config/blocks.h"

#include <algorithm>
#include <cctype>

namespace wick {
namespace {

constexpr std::size_t most_parameters = 64;

Names keys_of(const Json& object) {
  Names keys;
  for (const auto& item : object.items()) keys.push_back(item.key());
  return keys;
}

/// Whether `$parameter` stands anywhere in the text.
bool mentions(const std::string& text, const std::string& parameter) {
  const std::string word = "$" + parameter;
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (std::string_view("\" */").contains(text[at + word.size()])) return true;
  }
  return false;
}

Block read_block(const Json& definition, const Place& place) {
  place.require_keys(definition, "a block", {"params", "inputs", "layers"});
  if (!definition.contains("layers")) place.fail("a block needs \"layers\"");
  Block block{definition.value("params", Json::object()), place.names(definition, "inputs"),
              &definition["layers"]};
  if (block.inputs.empty()) block.inputs = {std::string(network_input)};
  place.require(block.parameters.is_object() && block.parameters.size() <= most_parameters,
                "\"params\"", block.parameters,
                "an object of at most 64 names, each with its default or null");
  const std::string body = to_text(*block.layers);
  for (const std::string& name : keys_of(block.parameters)) {
    require_short(name, place);
    if (std::ranges::contains(layer_keys, name)) {
      place.fail(excerpt(name) + " cannot be a parameter, because every layer has that key");
    }
    if (!mentions(body, name)) place.fail("no layer uses the parameter " + excerpt("$" + name));
  }
  return block;
}

Json operand(const Json& values, std::string word, const Place& place) {
  word.erase(0, word.find_first_not_of(' '));
  word.erase(word.find_last_not_of(' ') + 1);
  if (!word.starts_with('$')) {
    const bool is_number = !word.empty() && std::isdigit(static_cast<unsigned char>(word[0])) != 0;
    return is_number && Json::accept(word) ? parse_json(word, place.source) : Json(word);
  }
  const std::string name = word.substr(1);
  if (values.contains(name)) return values[name];
  place.fail(
      "there is no parameter " + excerpt(name) + "; " +
      (values.empty() ? "a block declares them in \"params\"" : suggest(name, keys_of(values))));
}

Json evaluate(const Json& values, const std::string& text, const Place& place) {
  if (text.find_first_of("*/") == std::string::npos) return operand(values, text, place);
  double product = 1;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find_first_of("*/", begin), text.size());
    const Json factor = operand(values, text.substr(begin, end - begin), place);
    if (!factor.is_number()) {
      place.require(false, "a factor of " + excerpt(text), factor, "a number");
    }
    const bool divides = begin > 0 && text[begin - 1] == '/';
    product = divides ? product / factor.get<double>() : product * factor.get<double>();
    begin = end + 1;
  }
  return product;
}

}  // namespace

void require_short(const std::string& name, const Place& place) {
  if (name.size() <= longest_name) return;
  place.fail("the name " + excerpt(name) + " is longer than the limit of " +
             std::to_string(longest_name) + " bytes");
}

std::map<std::string, Block> read_blocks(const Json& document, const std::string& source,
                                         const Registry& registry) {
  std::map<std::string, Block> blocks;
  if (!document.contains("blocks")) return blocks;
  const Json& section = document["blocks"];
  Place{source, {}}.require(section.is_object(), "\"blocks\"", section, "an object");
  if (section.size() > most_entries) {
    Place{source, "blocks"}.fail("there are more than the limit of " +
                                 std::to_string(most_entries));
  }
  for (const auto& [name, definition] : section.items()) {
    require_short(name, {source, "blocks"});
    const Place place{source, "blocks." + name};
    if (registry.layers.find(name) != nullptr) place.fail("a layer has that name; choose another");
    blocks[name] = read_block(definition, place);
  }
  return blocks;
}

Arguments Arguments::of(const Json& entry, const std::string& type, const Block& block,
                        const Place& place) {
  Names known = keys_of(block.parameters);
  known.append_range(layer_keys);
  place.require_keys(entry, type, known);
  Arguments arguments;
  for (const auto& [name, fallback] : block.parameters.items()) {
    arguments.values[name] = entry.value(name, fallback);
    if (arguments.values[name].is_null()) place.fail(type + " needs " + excerpt(name));
  }
  return arguments;
}

Json Arguments::substitute(const Json& value, const Place& place) const {
  Json result = value;
  std::size_t bytes = 0;
  for (std::vector<Json*> pending{&result}; !pending.empty();) {
    Json& part = *pending.back();
    pending.pop_back();
    if (part.is_structured()) {
      for (Json& inner : part) pending.push_back(&inner);
    } else if (part.is_string() && part.get<std::string>().contains('$')) {
      part = evaluate(values, part.get<std::string>(), place);
      const std::string text = to_text(part);
      // It would be taken for a parameter when the saved config is read.
      if (text.contains('$')) place.fail("a default cannot hold a $: " + excerpt(part));
      bytes += text.size();
      if (bytes > largest_config) place.fail("parameters expand past the limit of 16 MiB");
    }
  }
  return result;
}

}  // namespace wick
