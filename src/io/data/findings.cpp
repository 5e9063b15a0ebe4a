#include "io/data/findings.h"

namespace wick {

void Findings::add(std::string problem) {
  const std::scoped_lock lock(mutex_);
  problems_.insert(std::move(problem));
}

void Findings::warn(std::string warning) {
  const std::scoped_lock lock(mutex_);
  warnings_.insert(std::move(warning));
}

void Findings::require_none() {
  const std::scoped_lock lock(mutex_);
  if (problems_.empty()) return;
  if (problems_.size() == 1) throw InputError(*problems_.begin());

  constexpr std::size_t most_listed = 1000;
  std::string message = "the data has " + std::to_string(problems_.size()) + " problems:";
  std::size_t listed = 0;
  for (const std::string& problem : problems_) {
    if (listed++ < most_listed) message.append("\n  ").append(problem);
  }
  if (listed > most_listed) message += "\n  and " + std::to_string(listed - most_listed) + " more";
  throw InputError(message);
}

}  // namespace wick
