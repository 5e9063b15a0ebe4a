#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "wick/error.h"

namespace wick {

/// A setting as the user gave it. `std::monostate` is JSON's null.
using OptionValue = std::variant<std::monostate, bool, double, std::string, std::vector<double>>;
using OptionValues = std::map<std::string, OptionValue>;

/// The value as JSON would spell it.
std::string to_string(const OptionValue& value);

/// Declares one setting. Validation, `wick layers` and the reference all come from this.
struct Option {
  enum class Kind : std::uint8_t {
    flag,
    integer,
    number,
    /// One integer for both axes, or [height, width].
    pair,
    integers,
    numbers,
    text
  };

  std::string name;
  Kind kind = Kind::number;
  std::string help;
  bool required = true;
  OptionValue fallback = {};
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  std::vector<std::string> choices = {};

  Option by_default(OptionValue value) const;
  /// May be left out, and then has no value.
  Option optional() const { return by_default({}); }
  Option at_least(double low) const { return within(low, most); }
  Option within(double low, double high) const;
  Option one_of(std::vector<std::string> allowed) const;

  /// Such as "an integer of at least 1".
  std::string expectation() const;
};

/// An InputError about one key, so that the caller can add where in the config it stands.
struct OptionError : InputError {
  OptionError(std::string option, const std::string& message)
      : InputError(message), key(std::move(option)) {}
  std::string key;
};

/// Settings that have passed their declarations, with defaults filled in.
class Options {
 public:
  Options() = default;
  /// Throws OptionError for an unknown, missing or wrong setting. `owner` is used in messages.
  Options(const std::string& owner, const std::vector<Option>& declared, const OptionValues& given);

  bool has(const std::string& name) const { return values_.contains(name); }
  bool flag(const std::string& name) const { return get<bool>(name); }
  double number(const std::string& name) const { return get<double>(name); }
  std::int64_t integer(const std::string& name) const {
    return static_cast<std::int64_t>(number(name));
  }
  std::array<int, 2> pair(const std::string& name) const;
  const std::vector<double>& numbers(const std::string& name) const {
    return get<std::vector<double>>(name);
  }
  const std::string& text(const std::string& name) const { return get<std::string>(name); }
  const OptionValues& values() const { return values_; }

 private:
  template <class T>
  const T& get(const std::string& name) const {
    const auto found = values_.find(name);
    const T* value = found == values_.end() ? nullptr : std::get_if<T>(&found->second);
    if (value == nullptr) throw Error("option \"" + name + "\" has no value of the kind asked for");
    return *value;
  }

  OptionValues values_;
};

/// Ends a message about an unknown word: `did you mean "kernel"?`, or else the known words.
std::string suggest(const std::string& word, const std::vector<std::string>& known);

}  // namespace wick
