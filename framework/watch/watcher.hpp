#pragma once

// What rib does while the program runs: it names the functions of each file, collects the timed calls, and
// asks for captures until the answer is settled.

#include <deque>
#include <map>
#include <optional>

#include "watch/observation.hpp"
#include "watch/shared_arena.hpp"

namespace rib::watch {

struct Effort {
  double budget_ns = never_ns;
  std::optional<std::uint64_t> captures;  ///< of each function, one right after another
};

class Watcher {
 public:
  /// The arena and the names must outlive it.
  Watcher(const SharedArena& arena, Names& names, Effort effort, double ticks_per_ns);

  /// Waits for a moment, and then does what is due. Returns whether there is more to learn.
  bool step();
  /// Lets the program run on unhooked.
  Observation finish();

 private:
  /// What decides when a function is timed and captured.
  struct Progress {
    std::uint64_t arrived = 0;
    std::uint64_t timed = 0;
    std::uint64_t own_faults = 0;  ///< those of them that were not thinned out
    std::uint64_t stride = 1;      ///< one timed call in so many is kept
    std::deque<double> recent_ns;
    std::deque<double> faulted_ns;  ///< the latest calls that met a page fault
    double rate = 0;                ///< calls in a nanosecond
    double first_call_ns = 0;
    double last_call_ns = 0;
    double last_timed_ns = 0;
    bool is_settled = false;
  };

  void answer_files();
  void count_calls(double now_ns);
  void take_timed_calls();
  void keep(std::size_t function, double ns, double gap_ns);
  void read_cpu_times();
  void follow_capture(double now_ns);
  void take_capture();
  void ask_for_capture(double now_ns);
  [[nodiscard]] double used_cpu_ns() const;
  [[nodiscard]] bool needs_captures(const Watched& one) const;
  [[nodiscard]] bool is_settled(double now_ns) const;

  const SharedArena& arena_;
  Names& names_;
  Effort effort_;
  double ticks_per_ns_;
  Observation seen_;
  std::vector<Progress> progress_;
  std::map<std::array<std::uint64_t, 3>, std::uint32_t> files_;  ///< by identity
  std::map<int, std::pair<double, double>> cpu_ns_;              ///< by process, at its first call and lately
  std::uint64_t taken_calls_ = 0;
  double start_ns_;
  double last_step_ns_;
  double capture_began_ns_ = 0;  ///< 0 while there is none
  double next_capture_ns_ = 0;
  double longest_rest_ns_ = 10e6;
};

}  // namespace rib::watch
