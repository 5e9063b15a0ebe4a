#pragma once

namespace wick {

/// The calling thread's OpenMP setting, but within the cgroups' quota unless OMP_NUM_THREADS is
/// set. OpenMP counts the host's cores, and threads beyond the quota stall all others at each
/// barrier.
int usable_threads();

/// While it lives, the calling thread's parallel loops, oneDNN's among them, take `usable_threads`.
/// The host program's setting then comes back.
class ThreadLimit {
 public:
  explicit ThreadLimit(int threads = usable_threads());
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int before_;
};

}  // namespace wick
