// Draft 7 of JSON Schema, which is the newest that all common editors complete from.

#include <cmath>

#include "train/config/sections.h"
#include "train/config/training.h"
#include "train/config/write.h"
#include "wick/reference.h"

namespace wick {
namespace {

using Kind = Option::Kind;

/// Whether a block's parameter, such as "4 * $width", can stand for a value.
enum class Substitutes : bool { no, yes };

Json typed(const char* type) { return {{"type", type}}; }
Json ref(const std::string& name) { return {{"$ref", "#/definitions/" + name}}; }
Json either(Json first, Json second) {
  return {{"anyOf", Json::array({std::move(first), std::move(second)})}};
}
Json or_null(Json schema) { return either(std::move(schema), typed("null")); }
Json list_of(Json item) { return {{"type", "array"}, {"items", std::move(item)}}; }

Json described(Json schema, const std::string& help) {
  // Draft 7 ignores whatever stands beside a reference.
  if (schema.contains("$ref")) schema = {{"allOf", Json::array({schema})}};
  schema["description"] = help;
  return schema;
}

Json allowing(Substitutes substitutes, Json schema) {
  return substitutes == Substitutes::yes ? either(std::move(schema), ref("expression")) : schema;
}

Json value_of(const Option& option, Substitutes substitutes) {
  if (option.kind == Kind::flag) return typed("boolean");
  if (option.kind == Kind::text) {
    return option.choices.empty() ? typed("string") : Json{{"enum", option.choices}};
  }
  const bool is_real = option.kind == Kind::number || option.kind == Kind::numbers;
  Json number = typed(is_real ? "number" : "integer");
  if (std::isfinite(option.least)) number["minimum"] = json_of(option.least);
  if (std::isfinite(option.most)) number["maximum"] = json_of(option.most);
  if (option.kind == Kind::integer || option.kind == Kind::number) return number;
  Json list = list_of(allowing(substitutes, number));
  if (option.kind == Kind::pair) list["minItems"] = list["maxItems"] = 2;
  return either(number, list);
}

Json schema_of(const Option& option, Substitutes substitutes) {
  Json schema = allowing(substitutes, value_of(option, substitutes));
  if (option.fallback != OptionValue{}) {
    schema["default"] = json_of(option.fallback);
  } else if (!option.required) {
    schema = or_null(schema);
  }
  return described(schema, option.help + " Takes " + option.expectation() + ".");
}

/// An object with these options and `others`, and no more.
Json object_of(const std::vector<Option>& options, Json others = Json::object(),
               Substitutes substitutes = Substitutes::no) {
  Json object{
      {"type", "object"}, {"properties", std::move(others)}, {"additionalProperties", false}};
  for (const Option& option : options) {
    object["properties"][option.name] = schema_of(option, substitutes);
    if (option.required) object["required"].push_back(option.name);
  }
  return object;
}

/// For settings that are laid over others.
Json with_none_required(Json object) {
  object.erase("required");
  return object;
}

Json schema_of(const ListKey& key) {
  if (key.item.empty()) return described(ref("names"), key.help);
  return described(or_null(either({{"enum", key.presets}}, list_of(object_of(key.item)))),
                   key.help);
}

Json schema_of(const Section& section) {
  Json lists = Json::object();
  for (const ListKey& key : section.lists) lists[key.name] = schema_of(key);
  return described(object_of(section.options, lists), section.help);
}

Names names_of(const Definition& definition) {
  Names names = definition.aliases;
  names.insert(names.begin(), definition.type);
  return names;
}

template <class Entry>
Json type_among(const Catalog<Entry>& catalog) {
  Json names;
  for (const Entry& entry : catalog.all()) {
    for (const std::string& name : names_of(entry)) {
      names["enum"].push_back(name);
      names["enumDescriptions"].push_back(entry.summary);
    }
  }
  return names;
}

/// An object whose "type" decides its other keys, which `keys_of(entry)` gives.
template <class Entry, class KeysOf>
Json choice_among(const Catalog<Entry>& catalog, KeysOf keys_of) {
  Json choice{{"type", "object"}, {"required", {"type"}}};
  choice["properties"]["type"] = type_among(catalog);
  for (const Entry& entry : catalog.all()) {
    Json branch{{"if", {{"required", {"type"}}}}, {"then", keys_of(entry)}};
    branch["if"]["properties"]["type"]["enum"] = names_of(entry);
    branch["then"]["properties"]["type"] = {{"description", entry.summary}};
    choice["allOf"].push_back(branch);
  }
  return choice;
}

Json options_of(const Definition& definition) { return object_of(definition.options); }

Json layer_schema(const Registry& registry) {
  const Json first = described(allowing(Substitutes::yes, typed("object")),
                               "Options for the first copy of a repeat.");
  const Json inputs =
      described(ref("names"), "The layers that it reads; by default the one before.");
  const Json shared = object_of(structure_options(), {{"inputs", inputs}, {"first", first}},
                                Substitutes::yes)["properties"];
  Json layer = choice_among(registry.layers, [&](const Definition& definition) {
    const Json own = object_of(definition.options, Json::object(), Substitutes::yes);
    Json keys = own;
    for (const auto& item : shared.items()) keys["properties"][item.key()] = true;
    keys["properties"]["first"] = allowing(Substitutes::yes, with_none_required(own));
    return keys;
  });
  layer["properties"].update(shared);
  // Any other type can be a block's, whose keys only the config itself knows.
  layer["properties"]["type"] =
      described(either(type_among(registry.layers), typed("string")), "A layer or a block.");
  return layer;
}

Json layers_of(Json layer) {
  Json list = list_of(std::move(layer));
  list["minItems"] = 1;
  return list;
}

Json blocks_schema() {
  Json block = object_of(
      {},
      {{"params", described(typed("object"), "Each parameter with its default, or with null.")},
       {"inputs", described(ref("names"), "The names of what it is given; by default \"input\".")},
       {"layers", described(layers_of(allowing(Substitutes::yes, ref("layer"))),
                            "Its layers, in which \"$name\" stands for a parameter.")}});
  block["required"] = {"layers"};
  return {{"type", "object"}, {"additionalProperties", block}};
}

Json group_of(const Definition& optimizer) {
  const Json shared = object_of(
      group_options(),
      {{"match", described(ref("names"), "Patterns for the group's tensors.")},
       {"schedule", described(or_null(ref("schedule")), "In place of the config's schedule.")}});
  Json group = object_of(optimizer.options, shared["properties"]);
  group["required"] = {"match"};
  return group;
}

Json optimizer_schema(const Registry& registry) {
  return choice_among(registry.optimizers, [&](const Definition& optimizer) {
    Json same_type = group_of(optimizer);
    same_type["properties"]["type"] =
        described(type_among(registry.optimizers), "Another optimizer.");
    const Json group{{"if", {{"required", {"type"}}}}, {"then", ref("group")}, {"else", same_type}};
    return object_of(optimizer.options,
                     {{"groups", described(or_null(list_of(group)),
                                           "Other settings for some of the tensors.")}});
  });
}

}  // namespace

std::string json_schema(const Registry& registry) {
  Json keys{
      {"$schema", described(typed("string"), "Where editors find this schema.")},
      {"blocks", described(blocks_schema(), "Lists of layers with parameters, to use as types.")},
      {"model", described(layers_of(ref("layer")), "The layers, in the order in which they run.")},
      {"loss", described(choice_among(registry.losses, options_of), "What training reduces.")},
      {"optimizer", described(optimizer_schema(registry), "How gradients change the weights.")},
      {"schedule", described(ref("schedule"), "How the learning rate changes.")}};
  for (const Section& section : plain_sections()) keys[section.name] = schema_of(section);
  keys["weights"]["type"] = {"object", "null"};

  Json schema = object_of({}, keys);
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  schema["title"] = "A wick config";
  schema["allowComments"] = true;
  schema["required"] = Json::array({"model"});
  // Without blocks, a type that is not a layer's is a slip.
  schema["if"]["required"] = {"blocks"};
  schema["else"]["properties"]["model"]["items"]["properties"]["type"] =
      type_among(registry.layers);
  schema["definitions"] = {
      {"expression", {{"type", "string"}, {"pattern", "\\$"}}},
      {"names", {{"type", {"string", "array", "null"}}, {"items", typed("string")}}},
      {"layer", layer_schema(registry)},
      {"group", choice_among(registry.optimizers, group_of)},
      {"schedule", choice_among(registry.schedules, options_of)}};
  return schema.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace wick
