#include "wick/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <span>

namespace wick {
namespace {

using Kind = Option::Kind;

// Sizes are multiplied and added in int, so unless an option says otherwise they stay far below
// its range.
constexpr double largest_size = 1 << 24;

bool is_whole(Kind kind) {
  return kind == Kind::integer || kind == Kind::pair || kind == Kind::integers;
}

double upper_limit(const Option& option) {
  return std::isinf(option.most) && is_whole(option.kind) ? largest_size : option.most;
}

bool accepts_number(const Option& option, double value) {
  const bool whole = value == std::floor(value) && value >= -largest_size;
  return std::abs(value) <= std::numeric_limits<float>::max() && value >= option.least &&
         value <= upper_limit(option) && (whole || !is_whole(option.kind));
}

bool accepts(const Option& option, const OptionValue& value) {
  const Kind kind = option.kind;
  if (const auto* number = std::get_if<double>(&value)) {
    return (kind == Kind::integer || kind == Kind::number || kind == Kind::pair) &&
           accepts_number(option, *number);
  }
  if (const auto* list = std::get_if<std::vector<double>>(&value)) {
    return (kind == Kind::integers || kind == Kind::numbers ||
            (kind == Kind::pair && list->size() == 2)) &&
           std::ranges::all_of(*list, [&](double each) { return accepts_number(option, each); });
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return kind == Kind::text &&
           (option.choices.empty() || std::ranges::contains(option.choices, *text));
  }
  return kind == Kind::flag && std::holds_alternative<bool>(value);
}

std::size_t edit_distance(const std::string& from, const std::string& to) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (lower(letter) == lower(to[i - 1]) ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string to_string(const OptionValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return fmt::format("{}", *flag);
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{}", *number);
  if (const auto* text = std::get_if<std::string>(&value)) return fmt::format("\"{}\"", *text);
  if (const auto* list = std::get_if<std::vector<double>>(&value)) {
    return fmt::format("[{}]", fmt::join(*list, ", "));
  }
  return "null";
}

Option Option::by_default(OptionValue value) const {
  Option option = *this;
  option.required = false;
  option.fallback = std::move(value);
  return option;
}

Option Option::within(double low, double high) const {
  Option option = *this;
  option.least = low;
  option.most = high;
  return option;
}

Option Option::one_of(std::vector<std::string> allowed) const {
  Option option = *this;
  option.choices = std::move(allowed);
  return option;
}

std::string Option::expectation() const {
  std::string range;
  if (std::isfinite(least) && std::isfinite(upper_limit(*this))) {
    range = fmt::format(" from {} to {}", least, upper_limit(*this));
  } else if (std::isfinite(least)) {
    range = fmt::format(" of at least {}", least);
  }
  switch (kind) {
    case Kind::flag: return "true or false";
    case Kind::integer: return "an integer" + range;
    case Kind::number: return "a number" + range;
    case Kind::pair: return "an integer" + range + ", or two as [height, width]";
    case Kind::integers: return "a list of integers" + range;
    case Kind::numbers: return "a list of numbers" + range;
    case Kind::text: break;
  }
  return choices.empty() ? "a string" : fmt::format("one of \"{}\"", fmt::join(choices, "\", \""));
}

Options::Options(const std::string& owner, const std::vector<Option>& declared,
                 const OptionValues& given) {
  std::vector<std::string> names(declared.size());
  std::ranges::transform(declared, names.begin(), &Option::name);
  for (const auto& [key, value] : given) {
    if (std::ranges::contains(names, key)) continue;
    throw OptionError(key, fmt::format("{} has no option \"{}\"; {}", owner, key,
                                       names.empty() ? "it takes none" : suggest(key, names)));
  }
  for (const Option& option : declared) {
    const auto found = given.find(option.name);
    if (found == given.end() && option.required) {
      throw OptionError(option.name, fmt::format("{} needs \"{}\": {}", owner, option.name,
                                                 option.expectation()));
    }
    const OptionValue& value = found == given.end() ? option.fallback : found->second;
    if (!option.required && value == OptionValue{} && option.fallback == OptionValue{}) continue;
    if (!accepts(option, value)) {
      throw OptionError(option.name, fmt::format("\"{}\" of {} is {}, but must be {}", option.name,
                                                 owner, to_string(value), option.expectation()));
    }
    values_[option.name] = value;
  }
}

std::array<int, 2> Options::pair(const std::string& name) const {
  const bool is_list = has(name) && std::holds_alternative<std::vector<double>>(values_.at(name));
  const std::vector<double> both = is_list ? numbers(name) : std::vector(2, number(name));
  return {static_cast<int>(both.at(0)), static_cast<int>(both.at(1))};
}

std::string suggest(const std::string& word, const std::vector<std::string>& known) {
  // A model may have thousands of names, each of any length.
  constexpr std::size_t longest = 64;
  constexpr std::size_t most_listed = 100;
  const std::string* nearest = nullptr;
  std::size_t to_beat = 2 + std::min(word.size(), longest) / 4;
  for (const std::string& other : known) {
    const auto end_of = [&](const std::string& text) {
      return text.substr(text.size() - std::min(text.size(), longest));
    };
    if (const std::size_t distance = edit_distance(end_of(word), end_of(other));
        distance < to_beat) {
      nearest = &other;
      to_beat = distance;
    }
  }
  if (nearest != nullptr) return fmt::format("did you mean \"{}\"?", *nearest);
  const auto listed = std::span(known).first(std::min(known.size(), most_listed));
  return fmt::format("expected one of \"{}\"{}", fmt::join(listed, "\", \""),
                     listed.size() < known.size() ? ", ..." : "");
}

}  // namespace wick
