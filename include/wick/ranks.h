#pragma once

// Training in several processes, one for each GPU. docs/multi-gpu.md describes it.

#include <memory>
#include <string>
#include <vector>

namespace wick {

class Communicator;

/// This process's place among those that train together. Copies share one connection. A default
/// Ranks is a process by itself, which loads neither MPI nor NCCL.
class Ranks {
 public:
  Ranks() = default;
  explicit Ranks(std::shared_ptr<Communicator> communicator)
      : communicator_(std::move(communicator)) {}

  /// Whether this build of wick has MPI.
  static bool are_supported();
  /// How many processes mpirun or the like started, or 0. It only reads the environment.
  static int launched();
  /// Connects to every process of MPI_COMM_WORLD, each of which must call it too. wick's messages
  /// stay apart from the program's own. If the program has not initialised MPI, this does, and the
  /// last copy finalises it; otherwise all copies must be gone before the program finalises it.
  static Ranks join();

  explicit operator bool() const { return communicator_ != nullptr; }
  int rank() const;
  int count() const;
  /// Among the ranks on this machine.
  int local_rank() const;
  int local_count() const;
  /// This rank's equal part of the machine's cores, or of its container's quota; at least 1.
  int local_cores() const;
  /// Whether this is rank 0, which alone logs and writes.
  bool leads() const { return rank() == 0; }

  /// For a rank that has failed. If all others fail within two seconds too, as after a mistake in
  /// the config, it returns every rank's message. Otherwise it returns none: they are waiting for
  /// this rank, and only `abort` ends them.
  std::vector<std::string> compare_failures(const std::string& message) const;
  /// Ends every process of the job, this one included.
  void abort(int status) const;

  const std::shared_ptr<Communicator>& communicator() const { return communicator_; }

 private:
  std::shared_ptr<Communicator> communicator_;
};

}  // namespace wick
