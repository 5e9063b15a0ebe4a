#include "train/patterns.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

namespace wick {
namespace {

std::vector<std::string> matching(const std::string& pattern, std::vector<std::string> names) {
  std::erase_if(names, [&](const std::string& name) {
    return fnmatch(pattern.c_str(), name.c_str(), 0) != 0;
  });
  return names;
}

/// The usual slip is to give only a part of the name.
std::string hint(const std::string& pattern, const std::vector<std::string>& names) {
  for (const std::string& wider : {pattern + ".*", "*." + pattern, "*" + pattern + "*"}) {
    if (!matching(wider, names).empty()) return fmt::format(R"(; did you mean "{}"?)", wider);
  }
  return names.empty() ? "" : fmt::format(R"(; their names are like "{}")", names.back());
}

}  // namespace

Matches match(const Patterns& patterns, const std::vector<std::string>& names,
              const std::string& key, const std::string& what) {
  Matches matches;
  for (const std::string& pattern : patterns) {
    const std::vector<std::string> found = matching(pattern, names);
    matches.names.insert_range(found);
    if (!found.empty()) continue;
    matches.complaints.push_back(
        fmt::format(R"("{}" in "{}" matches no {}{})", pattern, key, what, hint(pattern, names)));
  }
  return matches;
}

std::vector<std::string> names_of(const Parameters& parameters) {
  std::vector<std::string> names(parameters.all().size());
  std::ranges::transform(parameters.all(), names.begin(), &Parameter::name);
  return names;
}

}  // namespace wick
