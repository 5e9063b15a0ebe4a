#include "cli/ranks.h"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>

#include "cli/text.h"

namespace wick::cli {
namespace {

void print_error(const std::string& message, const std::string& place = {}) {
  std::cerr << "error: " + place + printable_lines(message) + '\n';
}

std::string name_of(std::size_t rank) { return fmt::format("rank {}: ", rank); }

}  // namespace

Ranks join_if_launched() {
  if (Ranks::launched() < (Ranks::are_supported() ? 1 : 2)) return {};
  Ranks ranks = Ranks::join();
  if (std::getenv("OMP_NUM_THREADS") == nullptr) {
    omp_set_num_threads(std::min(ranks.local_cores(), omp_get_max_threads()));
  }
  return ranks;
}

void report_failure(const Ranks& ranks, const std::string& message, int status) {
  const std::vector<std::string> messages = ranks.compare_failures(message);
  if (messages.empty()) {
    print_error(message, name_of(ranks.rank()));
    return ranks.abort(status);
  }
  if (!ranks.leads()) return;
  if (std::ranges::count(messages, message) == ranks.count()) return print_error(message);
  std::set<std::string> printed;
  for (std::size_t rank = 0; rank < messages.size(); ++rank) {
    if (printed.insert(messages[rank]).second) print_error(messages[rank], name_of(rank));
  }
}

}  // namespace wick::cli
