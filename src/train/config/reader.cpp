#include "train/config/reader.h"

#include <algorithm>

namespace wick {
namespace {

bool all_are(const Json& list, bool (Json::*is_kind)() const noexcept) {
  return list.is_array() &&
         std::all_of(list.begin(), list.end(), [&](const Json& each) { return (each.*is_kind)(); });
}

std::optional<OptionValue> option_value(const Json& value, const Option& option) {
  const bool wants_list =
      option.kind == Option::Kind::numbers || option.kind == Option::Kind::integers;
  if (value.is_null()) return OptionValue{};
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    const auto is_choice = [&](const auto& word) {
      return std::ranges::count(option.choices, word);
    };
    return is_choice(lowercase(text)) > is_choice(text) ? lowercase(text) : text;
  }
  if (value.is_number() && wants_list) return std::vector{value.get<double>()};
  if (value.is_number()) return value.get<double>();
  if (all_are(value, &Json::is_number)) return value.get<std::vector<double>>();
  return std::nullopt;
}

}  // namespace

void Place::fail(const std::string& message) const {
  throw InputError(source + ": " + (path.empty() ? "" : path + ": ") + message);
}

void Place::require(bool holds, const std::string& what, const Json& found,
                    const std::string& expected) const {
  if (!holds) fail(what + " is " + excerpt(found) + ", but must be " + expected);
}

void Place::require_keys(const Json& object, const std::string& owner, const Names& known) const {
  require(object.is_object(), owner, object, "an object");
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::contains(known, key)) continue;
    fail(owner + " has no option " + excerpt(key) + "; " +
         (known.empty() ? "it takes none" : suggest(key, known)));
  }
}

Options Place::options(const Json& object, const std::string& owner,
                       const std::vector<Option>& declared, const Names& others) const {
  Names known(declared.size());
  std::ranges::transform(declared, known.begin(), &Option::name);
  known.append_range(others);
  require_keys(object, owner, known);

  OptionValues given;
  for (const Option& option : declared) {
    const auto found = object.find(option.name);
    if (found == object.end()) continue;
    const std::optional<OptionValue> value = option_value(*found, option);
    require(value.has_value(), excerpt(option.name) + " of " + owner, *found, option.expectation());
    given[option.name] = value.value_or(OptionValue{});
  }
  try {
    return {owner, declared, given};
  } catch (const OptionError& error) {
    fail(error.what());
  }
}

Names Place::names(const Json& object, const std::string& key) const {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return {};
  if (found->is_string()) return {found->get<std::string>()};
  require(all_are(*found, &Json::is_string) && !found->empty(), excerpt(key), *found,
          "a name or a list of names");
  return found->get<Names>();
}

std::string Place::type(const Json& object) const {
  require(object.is_object() && object.contains("type"), "this", object,
          "an object with a \"type\"");
  require(object["type"].is_string(), "\"type\"", object["type"], "a string");
  return object["type"].get<std::string>();
}

std::filesystem::path Place::file(std::string written) const {
  // On Linux a name may hold any of these, so a file that is there is taken as it is written.
  const auto is_control = [](unsigned char letter) { return letter < ' '; };
  const bool has_control = std::ranges::any_of(written, is_control);
  if (!has_control && !written.contains('\\')) return written;
  std::error_code ignored;
  if (!written.contains('\0') && std::filesystem::exists(written, ignored)) {
    return written;
  }
  if (has_control) {
    fail(R"("path" holds a control character, since JSON reads \t or \n as one; write it with / )"
         R"(or with \\)");
  }
  std::ranges::replace(written, '\\', '/');
  return written;
}

}  // namespace wick
