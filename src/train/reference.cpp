#include "wick/reference.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace wick {
namespace {

template <class Entry>
void add_all(std::vector<ReferenceEntry>& entries, const Catalog<Entry>& catalog,
             const char* kind) {
  std::map<std::string, const Definition*> sorted;
  for (const Entry& entry : catalog.all()) sorted[entry.type] = &entry;
  for (const auto& [type, definition] : sorted) entries.push_back({*definition, kind});
}

std::string default_of(const Option& option) {
  if (option.required) return "required";
  return option.fallback == OptionValue{} ? "optional" : to_string(option.fallback);
}

std::string table_cell(const std::string& text) {
  std::string cell;
  for (const char letter : text) cell.append(letter == '|' ? "\\" : "").push_back(letter);
  return cell;
}

}  // namespace

std::vector<ReferenceEntry> reference(const Registry& registry, const std::string& type) {
  std::vector<ReferenceEntry> entries;
  add_all(entries, registry.layers, "layer");
  add_all(entries, registry.losses, "loss");
  add_all(entries, registry.optimizers, "optimizer");
  add_all(entries, registry.schedules, "schedule");
  if (type.empty()) return entries;

  std::vector<std::string> known(entries.size());
  std::ranges::transform(entries, known.begin(), &ReferenceEntry::type);
  std::erase_if(entries, [&](const ReferenceEntry& entry) {
    return entry.type != type && !std::ranges::contains(entry.aliases, type);
  });
  if (entries.empty())
    throw InputError("there is no type \"" + type + "\"; " + suggest(type, known));
  return entries;
}

std::string to_text(const std::vector<ReferenceEntry>& entries) {
  std::string text;
  for (const ReferenceEntry& entry : entries) {
    text += fmt::format("{}{} ({}): {}\n", text.empty() ? "" : "\n", entry.type, entry.kind,
                        entry.summary);
    if (!entry.aliases.empty()) text += fmt::format("  also {}\n", fmt::join(entry.aliases, ", "));
    for (const Option& option : entry.options) {
      text += fmt::format("  {:<16} {:<9} {} Takes {}.\n", option.name, default_of(option),
                          option.help, option.expectation());
    }
  }
  return text;
}

std::string to_markdown(const std::vector<ReferenceEntry>& entries) {
  std::string page =
      "# Layers, losses, optimizers and schedules\n\n"
      "Everything that a [config](config.md) can name as a `type`. This page is the output of\n"
      "`wick layers --markdown`; to change it, change the declarations in the code.\n";
  std::string kind;
  for (const ReferenceEntry& entry : entries) {
    if (entry.kind != kind) page += fmt::format("\n## Types of {}\n", kind = entry.kind);
    page += fmt::format("\n### {}\n\n{}\n", entry.type, entry.summary);
    if (!entry.aliases.empty()) {
      page += fmt::format("Also named `{}`.\n", fmt::join(entry.aliases, "`, `"));
    }
    if (!entry.options.empty())
      page += "\n| Option | Default | Value | Meaning |\n|---|---|---|---|\n";
    for (const Option& option : entry.options) {
      page += fmt::format("| `{}` | {} | {} | {} |\n", option.name, default_of(option),
                          option.expectation(), table_cell(option.help));
    }
  }
  return page;
}

}  // namespace wick
