#pragma once

#include <mutex>
#include <set>
#include <string>

#include "wick/error.h"

namespace wick {

/// Collects all that is wrong with a data set, from any thread, so that one error lists it.
class Findings {
 public:
  void add(std::string problem);
  /// Returns whether `read` succeeded. If it throws InputError, that is a problem.
  template <class Read>
  bool attempt(const Read& read) {
    try {
      read();
      return true;
    } catch (const InputError& error) {
      add(error.what());
      return false;
    }
  }
  /// There are so many problems that no more are kept, so looking further is of no use.
  bool is_full();
  bool is_empty();
  /// Throws InputError if there is any problem.
  void require_none();

  /// Notes what was passed over on purpose.
  void warn(std::string warning);
  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  std::mutex mutex_;
  /// A set, as a file can fail twice: when its header is read, and when it is decoded.
  std::set<std::string> problems_;
  std::set<std::string> warnings_;
};

}  // namespace wick
