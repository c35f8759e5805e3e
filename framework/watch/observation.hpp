#pragma once

#include <map>
#include <string>
#include <vector>

#include "stats/live.hpp"
#include "study/driver.hpp"
#include "watch/names.hpp"

namespace rib::watch {

/// What has been seen of one function.
struct Watched {
  Match match;
  std::uint64_t calls = 0;
  std::vector<double> live_ns;  ///< spread evenly over the run
  std::vector<double> gaps_ns;
  std::vector<Replay> replays;
  std::map<std::string, std::size_t> failures;  ///< the captures that could not be replayed, by reason
  double longest_pause_ns = unknown;
  bool mostly_faults = false;  ///< so that `live_ns` holds calls with page faults

  [[nodiscard]] std::size_t failed_captures() const;
  /// Why the replays do not speak for the function; empty if they do.
  [[nodiscard]] std::string obstacle() const;
  [[nodiscard]] Estimate slowdown(double step_ns) const;
};

/// What has been seen of a program.
struct Observation {
  std::vector<Watched> functions;
  double cpu_ns = 0;  ///< of the processes that called them, since their first call
  double step_ns = 0;
  std::size_t left_out = 0;  ///< matches beyond the limit
  bool misses_later_files = false;
};

/// Sentences, rows and a picture, with the function that loses most first.
Findings findings_of(const Observation& seen, const Names& names, const std::string& program,
                     const MachineRecord& machine);

}  // namespace rib::watch
