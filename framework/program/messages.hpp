#pragma once

// What a worker and a keeper tell each other.

#include <cstdint>
#include <limits>
#include <string>

#include "plan/command.hpp"
#include "program/patience.hpp"

namespace rib::program {

/// All that a keeper is given at its start.
struct Brief {
  Invocation invocation;
  std::string scratch;            ///< the real path of what the invocation may know by a shorter one
  int other_cpu = -1;             ///< for its backstop, if there is one
  double hang_ns = unlimited_ns;  ///< as in Patience
  double timeout_ns = unlimited_ns;
  double deadline_ns = unlimited_ns;  ///< when that is over, on the monotonic clock
};

struct Order {
  enum class Kind : std::int64_t {
    prepare,        ///< empty the scratch folder, and run `prepare`
    prepare_trial,  ///< the same, for a run that is watched more closely
    turn,           ///< start or continue the line
    finish,         ///< run `cleanup`, and end every process
  };
  Kind kind = Kind::prepare;
  double quantum_ns = unlimited_ns;
};

/// One run of the line so far.
struct Progress {
  bool has_ended = false;
  bool left_processes = false;  ///< that the line started and did not wait for
  std::uint64_t turns = 0;
  double cpu_ns = 0;   ///< known once it has ended
  double wall_ns = 0;  ///< of its turns
  /// `cpu_ns`, and in a trial also the time for which it is known to have been kept from a CPU.
  double busy_ns = 0;
  /// From looks at its threads, each weighed by the time since the one before. NaN without any.
  double runnable_threads = std::numeric_limits<double>::quiet_NaN();
  double peak_bytes = std::numeric_limits<double>::quiet_NaN();
};

/// In a message, text follows it: the failure, or after `finish` the written files, each ended by a NUL.
struct Reply {
  Progress progress;
  bool has_failed = false;
};
inline constexpr std::size_t most_reply_text = 16 * KiB;

/// A keeper's standard input is a socket to its worker, and this descriptor holds its brief.
inline constexpr int brief_fd = 3;

std::string encode_brief(const Brief& brief);

}  // namespace rib::program
