#pragma once

// The one way to start a process that must not outlive RIB.

#include <sys/types.h>

#include <functional>
#include <vector>

namespace rib {

/// A process, and a warden between it and us. The warden becomes the parent of whatever the process orphans,
/// and outlives us however we end, so that it can end them all. It holds our descriptors until then, and with
/// them our locks and scratch folders.
class Child {
 public:
  enum class Kind {
    /// Such as a compiler. It shares our terminal, is asked to end before it is killed, and may leave a
    /// server
    /// running if it ends by itself.
    tool,
    /// Users' code. It leads a process group, and leaves nothing running. It prints to standard error only,
    /// so
    /// that nothing of its own ends up in a table.
    subject,
  };

  /// `become` runs in the new process, which exits with 1 if that returns.
  Child(Kind kind, const std::function<void()>& become);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { end(); }

  [[nodiscard]] bool has_ended() const;
  /// These two return the wait status.
  int wait();
  /// Ends the process, if it still runs, and whatever it started.
  int end();

 private:
  pid_t warden_ = 0;
  int status_ = 0;
};

/// Does not collect its status.
bool has_ended(pid_t child);
std::vector<pid_t> children_of(pid_t parent);
/// Dies by the signal in a wait status, if it has one, and else returns its exit status.
int end_like(int status);

}  // namespace rib
