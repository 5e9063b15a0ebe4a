#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "wick/fusion.h"
#include "wick/layer.h"
#include "wick/optimizer.h"

namespace wick {

/// Definitions of one kind, by type name or alias.
template <class Entry>
class Catalog {
 public:
  explicit Catalog(std::string kind) : kind_(std::move(kind)) {}

  void add(Entry entry) {
    if (find(entry.type) != nullptr) {
      throw Error(kind_ + " \"" + entry.type + "\" is already registered");
    }
    entries_.push_back(std::move(entry));
  }

  /// Null if there is none.
  const Entry* find(const std::string& type) const {
    for (const Entry& entry : entries_) {
      if (entry.type == type || std::ranges::count(entry.aliases, type) > 0) return &entry;
    }
    return nullptr;
  }

  /// Throws an OptionError about the key "type" if there is none.
  const Entry& at(const std::string& type) const {
    if (const Entry* entry = find(type)) return *entry;
    std::vector<std::string> known;
    for (const Entry& entry : entries_) known.push_back(entry.type);
    throw OptionError("type",
                      "there is no " + kind_ + " \"" + type + "\"; " + suggest(type, known));
  }

  const std::deque<Entry>& all() const { return entries_; }

 private:
  std::string kind_;
  std::deque<Entry> entries_;
};

/// Everything that a config can name. It is a value: copy the built-in one and add to it.
struct Registry {
  Catalog<LayerDefinition> layers{"layer"};
  Catalog<LossDefinition> losses{"loss"};
  Catalog<OptimizerDefinition> optimizers{"optimizer"};
  Catalog<ScheduleDefinition> schedules{"schedule"};
  std::vector<Fusion> fusions;
};

Registry builtin_registry();

}  // namespace wick
