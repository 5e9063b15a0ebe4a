#include "io/data/arrivals.h"

#include <utility>

namespace wick {

void Arrivals::add(std::int64_t sample) {
  {
    const std::scoped_lock lock(mutex_);
    is_there_[sample] = true;
  }
  changed_.notify_all();
}

void Arrivals::close(std::exception_ptr failure) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(is_closed_, true)) failure_ = std::move(failure);
  changed_.notify_all();
}

bool Arrivals::is_complete() const {
  const std::scoped_lock lock(mutex_);
  return is_closed_ && !failure_;
}

void Arrivals::await(std::span<const std::int64_t> samples) const {
  std::unique_lock lock(mutex_);
  for (const std::int64_t sample : samples) {
    changed_.wait(lock, [&] { return is_closed_ || is_there_[sample]; });
  }
  if (failure_) std::rethrow_exception(failure_);
}

void Arrivals::await_all() const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_closed_; });
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace wick
