#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/files.hpp"

namespace rib::program {

/// Every descendant of the calling process, which becomes the parent of any that are orphaned. So none
/// escapes by leaving its process group or session.
class ProcessTree {
 public:
  struct Census {
    double runnable_threads = 0;
    double busy_threads = 0;  ///< those of them that have run for over a quarter as long as the first
    double resident_bytes = 0;
  };

  ProcessTree();
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  ~ProcessTree() { end_all(); }

  /// Those that have not been collected.
  std::vector<pid_t> members();
  /// The same without looking again.
  [[nodiscard]] std::vector<pid_t> last_seen() const;
  /// Returns whether new processes have appeared lately, so that one may have been missed.
  bool stop();
  void resume() const;
  /// Collects every child that has ended. Returns the wait status of `wanted`, if that is among them.
  std::optional<int> collect(pid_t wanted);
  /// Returns when none is left.
  void end_all();

  /// Of all that there have been, but for those that a parent who ignores SIGCHLD has let go.
  double accounted_cpu_ns();
  /// Of all that there have been, each until it was last seen by `stop` or here.
  double seen_cpu_ns();
  Census census();

 private:
  void find_members();
  /// Returns whether it has looked again.
  bool refresh();

  std::optional<FileDescriptor> last_pid_file_;  ///< without it, every turn takes a look
  std::string last_pid_;
  int looks_due_ = 0;
  std::map<pid_t, double> cpu_ns_;  ///< of each member, when it was last seen
  double seen_ns_ = 0;
};

/// For how long the first thread of a process has run or been ready to. It is 0 if the kernel does not say.
double runnable_ns(pid_t process);

}  // namespace rib::program
