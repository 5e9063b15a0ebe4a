#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>

#include "support/scratch.h"

namespace wick::test {

/// The program that lies beside this one, running in the scratch folder.
class Process {
 public:
  /// `setup` is shell text, such as "ulimit -f 8". What it prints goes to the file `log`.
  Process(const Scratch& folder, const std::string& arguments, const std::string& setup = ":",
          const std::string& log = "log", const std::string& launcher = {})
      : log_(folder / log) {
    const auto program = std::filesystem::read_symlink("/proc/self/exe").replace_filename("wick");
    const std::string line = "cd '" + folder.path().string() + "' && " + setup + " && exec " +
                             launcher + " '" + program.string() + "' " + arguments + " >" + log +
                             " 2>&1";
    id_ = fork();
    if (id_ < 0) throw Error("cannot start " + line);
    if (id_ > 0) return;
    execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
    _exit(127);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() {
    send(SIGKILL);
    wait();
  }

  void send(int signal) const {
    if (!status_) kill(id_, signal);
  }
  /// The exit status, or minus the signal that killed it.
  int wait() { return reap(0).value_or(0); }
  bool has_ended() { return reap(WNOHANG).has_value(); }
  std::string output() const { return contents_of(log_); }

  /// Returns as soon as it creates a file whose name starts so, or ends. The folder must exist.
  void await_new_file(const std::filesystem::path& folder, const std::string& prefix) {
    pollfd watch{inotify_init1(IN_CLOEXEC), POLLIN, 0};
    inotify_add_watch(watch.fd, folder.c_str(), IN_CREATE);
    for (bool seen = false; !seen && !has_ended();) {
      std::array<char, 4096> events{};
      if (poll(&watch, 1, 5) <= 0 || read(watch.fd, events.data(), events.size()) <= 0) continue;
      seen = std::string_view(events.data(), events.size()).contains(prefix);
    }
    // Closing takes milliseconds, in which the write would end.
    watches_.emplace_back(new int(watch.fd), [](const int* descriptor) {
      close(*descriptor);
      delete descriptor;
    });
  }

 private:
  std::optional<int> reap(int options) {
    if (int raw = 0; !status_ && waitpid(id_, &raw, options) == id_) {
      status_ = WIFEXITED(raw) ? WEXITSTATUS(raw) : -WTERMSIG(raw);
    }
    return status_;
  }

  std::filesystem::path log_;
  pid_t id_;
  std::optional<int> status_;
  std::vector<std::shared_ptr<int>> watches_;
};

}  // namespace wick::test
