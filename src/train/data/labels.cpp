#include "train/data/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "io/data/listing.h"
#include "train/batch/shuffle.h"
#include "train/network.h"

namespace wick {
namespace {

/// Spreadsheets write 3 as 3.0 or 3,0, and NumPy as 3.0e+00. Without its sign, 3E1 is a name.
std::optional<std::int32_t> whole_number(std::string text) {
  std::ranges::replace(text, ',', '.');
  const auto format = text.contains('+') ? std::chars_format::scientific : std::chars_format::fixed;
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, format);
  const bool is_whole = error == std::errc() && end == text.data() + text.size() &&
                        number == std::floor(number) && std::abs(number) < 0x1p31;
  return is_whole ? std::optional(static_cast<std::int32_t>(number)) : std::nullopt;
}

bool is_number(const std::string& name) { return whole_number(name).has_value(); }

bool is_utf8(const std::string& text) {
  try {
    return !std::filesystem::path(text).u32string().empty();
  } catch (const std::filesystem::filesystem_error&) {
    return false;
  }
}

/// Whether it has accents, Japanese voicing marks or Korean vowels as characters of their own.
bool is_decomposed(const std::string& name) {
  return is_utf8(name) &&
         std::ranges::any_of(std::filesystem::path(name).u32string(), [](char32_t letter) {
           return (letter >= 0x300 && letter <= 0x36F) || (letter >= 0x1160 && letter <= 0x11FF) ||
                  letter == 0x3099 || letter == 0x309A;
         });
}

/// Explains why names that look the same may not match, where both forms are among them.
std::string hint_at_unicode_forms(const std::vector<std::string>& names,
                                  const std::vector<std::string>& others) {
  const auto hint = [](const auto& apart, const auto& joined) -> std::string {
    const auto found = std::ranges::find_if(apart, is_decomposed);
    const auto is_composed = [](const auto& name) {
      return !is_ascii(name) && !is_decomposed(name);
    };
    if (found == apart.end() || std::ranges::none_of(joined, is_composed)) return {};
    return fmt::format(
        R"(; names that look the same may differ in Unicode form: "{}" is in NFD, as )"
        "macOS writes it, and others are in NFC, so retype it or run convmv --nfc",
        *found);
  };
  const std::string first = hint(names, others);
  return first.empty() ? hint(others, names) : first;
}

/// The class of each of the source's names: the same name, or else the only one in other case.
std::vector<std::optional<std::int32_t>> classes_of(const std::vector<std::string>& names,
                                                    const std::vector<std::string>& known) {
  std::vector<std::optional<std::int32_t>> classes(names.size());
  if (std::ranges::all_of(names, is_number) && std::ranges::none_of(known, is_number)) {
    std::ranges::transform(names, classes.begin(), whole_number);
    return classes;
  }
  std::multimap<std::string, std::int32_t> by_lowercase;
  for (std::int32_t i = 0; i < std::ssize(known); ++i) by_lowercase.emplace(lowercase(known[i]), i);
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto [first, last] = by_lowercase.equal_range(lowercase(names[i]));
    for (auto match = first; match != last; ++match) {
      if (known[match->second] == names[i] || std::next(first) == last) classes[i] = match->second;
    }
  }
  return classes;
}

}  // namespace

void adopt_classes(const Source& train, Config& config, Findings& findings) {
  DataConfig& data = config.data;
  const std::vector<std::string>& names = train.label_names;
  const bool is_typed = data.format == "csv";
  if (!data.class_names.empty() || names.empty()) return;
  if (is_typed && std::ranges::all_of(names, is_number)) return;

  const std::string origin = train.origin.string();
  std::map<std::string, std::string> spellings;
  for (const std::string& name : names) {
    const auto [other, is_new] = spellings.emplace(lowercase(name), name);
    if (is_typed && !is_new) {
      findings.add(fmt::format(R"({}: the labels "{}" and "{}" differ only in case; list one or )"
                               "both in data.class_names to say whether they are one class",
                               origin, other->second, name));
    }
    // The model file keeps the names, as JSON.
    if (!is_utf8(name))
      findings.add(fmt::format("{}: the label \"{}\" is not UTF-8", origin, name));
  }
  data.class_names = names;
}

void require_class_count(const Source& train, const Config& config) {
  const DataConfig& data = config.data;
  if (data.class_names.empty() || std::ssize(data.class_names) == data.classes) return;
  // The rarest come first, since a stray folder or a slip of the hand is among them.
  std::vector<std::pair<Index, std::string>> classes;
  for (const std::string& name : train.label_names) classes.emplace_back(0, name);
  for (const std::int32_t label : train.labels) ++classes[label].first;
  std::ranges::sort(classes);
  constexpr std::size_t most_listed = 12;
  std::string listed;
  for (const auto& [count, name] :
       std::span(classes).first(std::min(classes.size(), most_listed))) {
    listed += fmt::format("{}{} of \"{}\"", listed.empty() ? "" : ", ", count, name);
  }
  throw InputError(fmt::format(
      "{} has {} classes ({}{}), but {} is for {}; give the model one output for each, or list its "
      "classes in data.class_names{}",
      train.origin.string(), classes.size(), listed, classes.size() > most_listed ? ", ..." : "",
      config.source, data.classes, hint_at_unicode_forms(train.label_names, train.label_names)));
}

void match_labels(Source& source, const Config& config, Findings& findings) {
  const DataConfig& data = config.data;
  const auto& names = source.label_names;
  // A model without class names takes an array's labels as the numbers that they are.
  const bool by_name = !names.empty() && !(source.is_array && data.class_names.empty());
  const auto classes = classes_of(names, data.class_names);
  const bool ignores = config.loss.options.has("ignore_index");
  const std::int64_t ignored = ignored_label(config);

  struct Unknown {
    std::size_t first;
    std::size_t count;
  };
  std::map<std::int32_t, Unknown> unknown;
  for (std::size_t i = 0; i < source.labels.size(); ++i) {
    std::int32_t& label = source.labels[i];
    const std::optional<std::int32_t> number = by_name ? classes[label] : label;
    if (number && ((*number >= 0 && *number < data.classes) || (ignores && *number == ignored))) {
      label = *number;
    } else {
      ++unknown.try_emplace(label, Unknown{i, 0}).first->second.count;
    }
  }
  const std::string forms = unknown.empty() ? "" : hint_at_unicode_forms(names, data.class_names);
  for (const auto& [label, where] : unknown) {
    const std::string fault =
        by_name && !classes[label]
            ? fmt::format(R"("{}", which is not among the model's classes; data.class_names, or )"
                          "else the training split, gives those{}",
                          names[label], is_ascii(names[label]) ? "" : forms)
            : fmt::format("{}, but labels must be 0 to {}: {} has {} classes",
                          by_name ? names[label] : std::to_string(label), data.classes - 1,
                          config.source, data.classes);
    findings.add(fmt::format(
        "{} has the label {}{}", source.reader->name(source.samples[where.first]), fault,
        where.count > 1 ? fmt::format(" ({} images have it)", where.count) : ""));
  }
}

Source hold_out(Source& train, const Config& config) {
  const Index all = train.size();
  const Index held = std::llround(config.data.validation * static_cast<double>(all));
  if (held == 0 || held == all) {
    throw InputError(
        fmt::format(R"({}: data: "validation" would take {} of the {} training images)",
                    config.source, held, all));
  }
  // In a random order within each class, evenly spaced samples give each class its share.
  std::vector<Index> order = numbers_below(all);
  const Shuffle shuffle(all);
  constexpr Index before_all_epochs = -2;
  for (Index& at : order) at = shuffle(Shuffle::key(config.train.seed, before_all_epochs), at);
  if (!train.has_masks)
    std::ranges::stable_sort(order, {}, [&](Index i) { return train.labels[i]; });
  std::vector<bool> is_held(order.size());
  for (Index i = 0; i < held; ++i) is_held[order[(2 * i + 1) * all / (2 * held)]] = true;

  const auto part = [&](bool wanted) {
    Source result = train;
    result.samples.clear();
    result.labels.clear();
    for (Index i = 0; i < all; ++i) {
      if (is_held[i] != wanted) continue;
      result.samples.push_back(train.samples[i]);
      if (!train.has_masks) result.labels.push_back(train.labels[i]);
    }
    return result;
  };
  Source validation = part(true);
  train = part(false);
  return validation;
}

}  // namespace wick
