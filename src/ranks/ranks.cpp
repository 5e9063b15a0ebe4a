#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <thread>

#include "core/control_groups.h"
#include "ranks/communicator.h"
#include "wick/error.h"

namespace wick {
namespace {

constexpr bool has_mpi = WICK_WITH_MPI;
constexpr double seconds_to_fail_together = 2;

int number_in(const char* variable) {
  int number = 0;
  if (const char* text = std::getenv(variable)) {
    std::from_chars(text, text + std::strlen(text), number);
  }
  return number;
}

Communicator::Place place_of(const Ranks& ranks) {
  return ranks ? ranks.communicator()->place : Communicator::Place{};
}

}  // namespace

bool Ranks::are_supported() { return has_mpi; }

int Ranks::launched() {
  if (const int count = number_in("OMPI_COMM_WORLD_SIZE"); count > 0) return count;
  // Schedulers set these for any program, so a lone task is not taken for a rank.
  const bool has_pmix = std::getenv("PMIX_RANK") != nullptr;
  const int count = number_in(has_pmix ? "SLURM_STEP_NUM_TASKS" : "PMI_SIZE");
  return count > 1 ? count : 0;
}

Ranks Ranks::join() {
  if constexpr (has_mpi) {
    // Starting MPI changes the environment.
    const int started = launched();
    Ranks ranks(join_mpi_world());
    if (started <= ranks.count()) return ranks;
    throw InputError(fmt::format(
        "{} processes were started, but Open MPI connects {}; use Open MPI's mpirun, or srun "
        "--mpi=pmix",
        started, ranks.count()));
  }
  throw InputError(
      "this build of wick has no MPI, so its processes cannot train together; run it without "
      "mpirun, or build it where Open MPI is installed");
}

int Ranks::rank() const { return place_of(*this).rank; }
int Ranks::count() const { return place_of(*this).count; }
int Ranks::local_rank() const { return place_of(*this).local_rank; }
int Ranks::local_count() const { return place_of(*this).local_count; }

int Ranks::local_cores() const {
  const int all = static_cast<int>(std::thread::hardware_concurrency());
  return std::max(1, std::min(all, cpu_quota().value_or(all)) / local_count());
}

std::vector<std::string> Ranks::compare_failures(const std::string& message) const {
  if (communicator_) {
    communicator_->out_of_step = !communicator_->meet_after_failure(seconds_to_fail_together);
    if (communicator_->out_of_step) return {};
  }
  return texts_of(*this, message);
}

void Ranks::abort(int status) const {
  if (communicator_) communicator_->abort(status);
}

void sum_over(const Ranks& ranks, std::span<std::int64_t> values) {
  if (ranks) ranks.communicator()->sum(values.data(), values.size(), DType::i64);
}

void sum_over(const Ranks& ranks, std::span<double> values) {
  if (ranks) ranks.communicator()->sum(values.data(), values.size(), DType::f64);
}

std::string text_of(const Ranks& ranks, std::string text, int root) {
  if (!ranks) return text;
  std::uint64_t size = text.size();
  ranks.communicator()->broadcast(std::as_writable_bytes(std::span(&size, 1)), root);
  text.resize(size);
  ranks.communicator()->broadcast(std::as_writable_bytes(std::span(text)), root);
  return text;
}

std::vector<std::string> texts_of(const Ranks& ranks, const std::string& text) {
  std::vector<std::string> texts;
  for (int root = 0; root < ranks.count(); ++root) texts.push_back(text_of(ranks, text, root));
  return texts;
}

int first_to_differ(const Ranks& ranks, const std::string& text) {
  std::vector<std::int64_t> differs(ranks.count());
  differs[ranks.rank()] = text_of(ranks, text) == text ? 0 : 1;
  sum_over(ranks, differs);
  return static_cast<int>((std::ranges::find(differs, 1) - differs.begin()) % ranks.count());
}

}  // namespace wick
