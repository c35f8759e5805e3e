#pragma once

#include <csignal>

namespace rib {

/// While one exists, Ctrl-C, SIGTERM and a closed terminal ask the supervisor to stop instead of killing it.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  /// The signal that asked to stop, or 0.
  [[nodiscard]] int received();
  /// The last that any of these objects has received, or 0.
  [[nodiscard]] static int latest();
  /// Sleeps until a stop is asked for, a child ends, or the time has passed.
  void wait(double ns);

  /// For a new worker, between fork and exec: it leaves stopping to its supervisor.
  static void ignore_in_child();

 private:
  sigset_t awaited_{};
  sigset_t previous_{};
  int received_ = 0;
};

}  // namespace rib
