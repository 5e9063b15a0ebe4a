#pragma once

#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <span>
#include <vector>

namespace wick {

/// Which samples of a split have been decoded so far, for those who read it meanwhile.
class Arrivals {
 public:
  explicit Arrivals(std::int64_t samples) : is_there_(static_cast<std::size_t>(samples)) {}

  void add(std::int64_t sample);
  /// Says that all are there and sound, or else why not. Only the first call counts.
  void close(std::exception_ptr failure = {});

  /// Whether it has closed without a failure.
  bool is_complete() const;
  /// Both throw the failure, if there is one by the time that they would return.
  void await(std::span<const std::int64_t> samples) const;
  void await_all() const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::vector<bool> is_there_;
  bool is_closed_ = false;
  std::exception_ptr failure_;
};

}  // namespace wick
