#include "io/data/findings.h"

namespace wick {
namespace {

constexpr std::size_t most_kept = 100'000;

}  // namespace

void Findings::add(std::string problem) {
  const std::scoped_lock lock(mutex_);
  if (problems_.size() < most_kept) problems_.insert(std::move(problem));
}

bool Findings::is_full() {
  const std::scoped_lock lock(mutex_);
  return problems_.size() == most_kept;
}

bool Findings::is_empty() {
  const std::scoped_lock lock(mutex_);
  return problems_.empty();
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
  std::string message = std::string("the data has ") +
                        (problems_.size() == most_kept ? "at least " : "") +
                        std::to_string(problems_.size()) + " problems:";
  std::size_t listed = 0;
  for (const std::string& problem : problems_) {
    if (listed++ < most_listed) message.append("\n  ").append(problem);
  }
  if (listed > most_listed) message += "\n  and " + std::to_string(listed - most_listed) + " more";
  throw InputError(message);
}

}  // namespace wick
