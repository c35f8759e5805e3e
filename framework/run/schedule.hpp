#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "run/shard.hpp"

namespace rib {

/// Decides what is measured next. Experiments take turns, the one that is least far along first, so that
/// drift falls on all alike and a batch that is stopped has data for each. Within a run the points are
/// shuffled.
class Schedule {
 public:
  struct Turn {
    std::size_t experiment;
    std::uint64_t run;                      ///< from 0
    const std::deque<std::size_t>* points;  ///< those that this run still lacks, in the order to take them
  };

  /// Adds an experiment, with the runs that each of its points lacks.
  void add(std::vector<RunRange> runs, std::uint64_t seed);

  /// Empty when nothing is left.
  std::optional<Turn> next();
  /// The first point of the experiment's turn has ended. One that did not end well gets no further runs.
  void advance(std::size_t experiment, bool well);

  [[nodiscard]] const std::vector<RunRange>& left(std::size_t experiment) const {
    return queues_[experiment].left;
  }

 private:
  struct Queue {
    std::vector<RunRange> left;
    std::uint64_t seed = 0;
    std::uint64_t run = 0;
    std::uint64_t turns = 0;  ///< in this run
    std::deque<std::size_t> points = {};
  };

  static void begin_run(Queue& queue);

  std::vector<Queue> queues_;
};

}  // namespace rib
