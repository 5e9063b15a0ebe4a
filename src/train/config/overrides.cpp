#include <algorithm>
#include <charconv>

#include "train/config/spelling.h"

namespace wick {
namespace {

constexpr std::size_t longest_path = 16;

/// "model[3].kernel" and "model.3.kernel" both give model, 3, kernel.
Names split_path(const std::string& path) {
  Names keys(1);
  for (const char letter : path) {
    if (letter == '.' || letter == '[') {
      keys.emplace_back();
    } else if (letter != ']') {
      keys.back() += letter;
    }
  }
  return keys;
}

/// A list's entry by its position or by its "name".
Json& entry_of(Json& list, const std::string& key, const Place& place) {
  std::size_t index = 0;
  const char* end = key.data() + key.size();
  const auto [stop, failure] = std::from_chars(key.data(), end, index);
  if (failure == std::errc{} && stop == end && index < list.size()) return list[index];
  for (Json& entry : list) {
    if (entry.is_object() && entry.value("name", Json{}) == key) return entry;
  }
  place.fail("none of the list's " + std::to_string(list.size()) +
             " entries has the position or the name " + excerpt(key));
}

}  // namespace

void apply_override(Json& document, const std::string& assignment, const Spelling& spelling) {
  const Place place{"--set " + assignment, {}};
  const std::size_t equals = assignment.find('=');
  const std::string path = assignment.substr(0, equals);
  const Names keys = split_path(path);
  if (equals == std::string::npos || std::ranges::contains(keys, "") ||
      keys.size() > longest_path) {
    place.fail("expected PATH=VALUE, such as train.epochs=3");
  }
  Json* target = &document;
  for (const std::string& key : keys) {
    place.require(target->is_structured() || target->is_null(), "what should hold " + excerpt(key),
                  *target, "an object or a list");
    target = target->is_array() ? &entry_of(*target, key, place) : &(*target)[spelling.of(key)];
  }
  const std::string text = assignment.substr(equals + 1);
  const bool is_path = is_among(lowercase(path), {"data.path", "weights.path"});
  // Names are saved as JSON, in which other bytes would not last.
  if (!is_path && Json::parse(to_text(assignment)) != assignment) place.fail("it is not UTF-8");
  const bool is_json =
      !is_path && (text.starts_with('{') || text.starts_with('[') || Json::accept(text));
  *target = is_json ? parse_json(text, place.source) : Json(text);
}

}  // namespace wick
