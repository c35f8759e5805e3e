#pragma once

// What passes between a Google Benchmark suite and RIB. It is plain data, since a suite may be built with any
// standard from C++11 on, with another standard library, or without exceptions. A change to these types
// raises `sdk_revision`.

#include <cstddef>
#include <cstdint>
#include <rib/detail/revision.hpp>

namespace rib {  // not nested in one line, for C++11
namespace suite {

/// One benchmark with one choice of arguments and threads. Its text lasts until the visitor returns.
struct Case {
  const char* name;
  const char* family;  ///< the name without its arguments and options
  std::int64_t family_index;
  std::int64_t index_in_family;
  std::int64_t iterations;  ///< 0 unless the suite fixes them
  double least_seconds;
  double warm_up_seconds;
  int threads;
  int time_unit;  ///< 0 to 3 for ns, us, ms and s
  bool has_manual_time;
  int repetitions;
};

/// RIB's side of a benchmark's loop.
struct Loop {
  std::uint64_t started;
  /// Ends a stretch of iterations, of which `unused` did not happen, at the tick `now`. It returns when RIB
  /// wants more, with their number, which is a multiple of `grain`; 0 ends the loop.
  std::int64_t (*turn)(Loop*, std::uint64_t now, std::int64_t unused, std::int64_t grain);
  void (*pause)(Loop*, std::uint64_t now);
  void (*resume)(Loop*);
  std::int64_t granted;  ///< all that `turn` has given and was not unused
  bool is_looping;
  double manual_seconds;
  std::int64_t manual_times;
  /// Where the `State` goes. RIB can tell whether its first member has been read since `made_state`, and sets
  /// it.
  void* state;
  void (*made_state)(Loop*);
  void (*skip)(Loop*, const char* reason, bool is_error);
  // These are called when the benchmark has returned.
  void (*label)(Loop*, const char* text);
  void (*counter)(Loop*, const char* name, double value, std::uint32_t flags);
  /// `order` is a `benchmark::BigO`, and `own_term` the value of the user's function, if there is one.
  void (*complexity)(Loop*, int order, std::int64_t n, double own_term);
};

struct Suite {
  int revision;
  int (*main)(int, char**, char**);        ///< null if there is none
  int (*usual_main)(int, char**, char**);  ///< the library's, for a suite with none
  /// RIB sets these two before it calls `main`. `RunSpecifiedBenchmarks` then calls the first.
  std::size_t (*reached_run)(void* host, const char* filter, bool has_reporter);
  void* host;
  void (*list)(void* visitor, void (*visit)(void*, const Case*));
  void (*list_context)(void* visitor, void (*visit)(void*, const char* key, const char* value));
  void (*run)(std::int64_t family_index, std::int64_t index_in_family, Loop*);
};

}  // namespace suite
}  // namespace rib
