#pragma once

#include <chrono>

namespace wick {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Time::now() - start_).count(); }

 private:
  using Time = std::chrono::steady_clock;
  Time::time_point start_ = Time::now();
};

}  // namespace wick
