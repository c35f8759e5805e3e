#pragma once

// The memory that `rib watch` shares with every process of the program. It begins as zeros.

#include <array>
#include <atomic>
#include <cstdint>

#include "platform/lanes.hpp"

namespace rib::watch {

/// Its value is a random number, a colon, and the arena's path.
inline constexpr const char* arena_variable = "RIB_WATCH";
inline constexpr std::uint32_t most_functions = 256;
inline constexpr std::uint32_t most_files = 2048;
inline constexpr std::uint32_t most_processes = 1024;
inline constexpr std::uint64_t ring_entries = 1 << 14;

/// A function's first instructions, rewritten to run anywhere within 2 GiB and then to go on in the function.
/// Its addresses are the file's own.
struct Prologue {
  /// Four bytes at `at`, which are to hold the distance from `end` to `target`.
  struct Fixup {
    std::uint32_t at;
    std::uint32_t end;
    std::uint64_t target;
  };

  std::uint64_t address;  ///< where the jump to the hook goes
  std::array<std::uint8_t, 5> replaced;
  std::uint32_t bytes;
  std::array<std::uint8_t, 96> code;
  std::uint32_t fixups;
  std::array<Fixup, 8> fixup;
};

struct alignas(64) Function {
  std::atomic<std::uint64_t> calls;
  std::atomic<std::uint32_t> period;  ///< one call in so many is timed, on average
  std::atomic<bool> wants_capture;
  std::atomic<int> hook_error;  ///< an errno
  std::uint32_t file;
  Prologue prologue;
};

/// A program or library that some process has loaded. That process waits for rib to list its functions.
struct File {
  enum State : std::uint32_t { unused, asked, answered };

  std::atomic<State> state;
  std::uint32_t same_as;                  ///< the first entry for this file
  std::array<std::uint64_t, 3> identity;  ///< its device, its inode, and the time of its last change
  std::array<char, 1024> path;
};

/// One timed call.
struct LiveCall {
  static constexpr std::uint64_t met_a_fault = 1 << 8;
  static constexpr int ticks_shift = 9;

  std::atomic<std::uint64_t> ticks_and_function;  ///< the function is the low byte; 0 is an empty entry
  std::atomic<std::uint64_t> gap_ticks;           ///< between the calls before it; 0 if unknown
};

/// A process that has called a function, and the CPU time that it had used by then.
struct Caller {
  std::atomic<int> id;
  std::int64_t cpu_ns;
};

/// One call, repeated in a copy of its process. There is one at a time.
struct Capture {
  enum State : std::uint32_t { idle, wanted, taken, done };
  enum class Outcome : std::uint32_t {
    replayed,
    system_call,  ///< `detail` is its number
    shared_memory,
    never_returns,
    leaves_otherwise,  ///< by an exception or a longjmp
    differs,
    writes_too_much,
    crashes,
    impossible,  ///< the copy could not be made safe; `detail` is an errno
  };

  std::atomic<State> state;
  std::atomic<std::uint32_t> number;  ///< rises with each that is taken
  std::atomic<std::uint32_t> function;
  std::atomic<std::uint64_t> pause_ticks;  ///< for which the program stood still
  std::uint64_t start_tick;
  std::uint64_t copy_ticks;  ///< from then until the copy was done
  std::int64_t limit_us;     ///< of the copy's CPU time
  Outcome outcome;
  std::int64_t detail;
  std::uint32_t warm_calls;
  std::array<std::uint64_t, 256> warm_ticks;
  std::array<std::uint64_t, 3> lukewarm_ticks;
};

/// What makes a call lukewarm, as the workload `all-chains` does. Its memory follows the arena: first the
/// code, then the data, then the order of the pages.
struct Trasher {
  std::uint64_t code_bytes;
  std::uint64_t code_entry;
  std::uint64_t data_bytes;
  Lanes lanes;
  std::uint64_t pages;
  std::uint64_t branches;
};

/// A seccomp filter. It lets through only the calls of mprotect and exit_group whose sixth argument is `key`.
struct Filter {
  std::uint64_t key;
  std::uint16_t length;
  std::array<std::uint64_t, 64> instructions;
};

struct alignas(4096) Arena {
  int supervisor;
  std::uint64_t ticks_per_ms;
  std::array<char, 128> variable;  ///< NAME=VALUE
  std::array<char, 4096> library;  ///< as it stands in LD_PRELOAD
  /// A pipe. A copy is killed when rib writes to it, or ends.
  std::array<char, 64> lifeline;
  Trasher trasher;
  Filter filter;

  std::atomic<std::uint64_t> heartbeat;  ///< the tick at which rib last looked
  std::atomic<bool> is_over;
  std::atomic<std::uint32_t> doorbell;
  std::atomic<std::uint32_t> used_functions;
  std::atomic<std::uint32_t> used_files;
  std::atomic<std::uint32_t> used_callers;
  std::atomic<bool> misses_later_files;
  alignas(64) Capture capture;
  alignas(64) std::atomic<std::uint64_t> next_call;
  std::array<Function, most_functions> functions;
  std::array<Caller, most_processes> callers;
  std::array<LiveCall, ring_entries> ring;
  std::array<File, most_files> files;
};

}  // namespace rib::watch
