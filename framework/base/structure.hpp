#pragma once

// The words for an experiment's structure that planning, the store and analysis share.

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rib {

/// What a stage, and so each of its parameters, is to its point.
enum class Part { none, measured, interferer, baseline };

/// Who has asked for an experiment.
enum class Origin {
  user,
  study,
  calibration,  ///< a study has, and it measures RIB's own instruments
};

/// The arms of an ordinary experiment. The `role` column holds these names.
namespace arm {
inline constexpr std::string_view measured = "measured";
inline constexpr std::string_view baseline = "baseline";
inline constexpr std::string_view idle = "idle";
/// The measured workload with nothing before it, where the baseline is another workload.
inline constexpr std::string_view undisturbed = "undisturbed";
}  // namespace arm

/// Where RIB builds a subject, run n has its functions at offset n % `offsets` in a cache line, and uses
/// build n % `builds`.
namespace placing {
inline constexpr std::size_t offsets = 4;
inline constexpr std::size_t builds = 4 * offsets;
}  // namespace placing

/// Why a point has no more runs.
struct Failure {
  /// From the mildest to the worst.
  enum class Kind {
    none,
    unmeasured,    ///< the budget or a signal came first
    several_cpus,  ///< interference would reach only part of the subject
    skipped,
    error,  ///< a benchmark skipped itself with an error
    failed,
  };

  Kind kind = Kind::none;
  std::optional<std::size_t> stage;  ///< whose doing it is, if that is known
  std::string reason;
};

/// The flag of a subject whose threads work on other CPUs.
inline constexpr std::string_view several_cpus_flag = "several-cpus";

/// What went on while a point was sampled. The worker writes it into shared memory.
struct Circumstances {
  std::int64_t rewarm_calls = 0;  ///< before an average sample that needed any
  std::int64_t wall_ns = 0;
  std::int64_t cpu_ns = 0;
  std::int64_t preemptions = 0;  ///< involuntary context switches
  std::int64_t waits = 0;        ///< voluntary ones
  std::int64_t page_faults = 0;
  std::int64_t huge_bytes = 0;
  double core_ghz = 0;
  double nops_per_ns = 0;
  std::int64_t shared_cpu_ns =
      0;                       ///< that other threads of the workload spent on a CPU which it had by default
  double growth = 1;           ///< the time of its last discarded calls, over that of its quickest
  std::int64_t is_plugin = 0;  ///< whether the measured workload is users' code
};

/// Text that workloads keep between runs, by key.
using State = std::map<std::string, std::string, std::less<>>;

/// What a plug-in was built from, and what its process loads. The maps hold a hash for each path.
struct BuildRecord {
  std::string name;  ///< the file as the user gave it
  std::string path;  ///< the executable or shared object
  std::string file_hash;
  std::uint64_t id = 0;  ///< a hash of its code, the arguments of its `main`, and every library
  std::string commit;    ///< of the git work tree that it lies in, in words; empty if there is none
  std::string compiler;  ///< or interpreter
  // These two are empty unless RIB built it.
  std::vector<std::string> command;
  std::map<std::string, std::string> built_from;
  std::map<std::string, std::string> loaded;
  std::string allocator;  ///< the file with its `malloc` or `operator new`, unless they are the usual ones
};

/// What one run shows of its arms: a paired ratio of two, or the time of one.
struct Contrast {
  enum class Kind {
    paired_median,  ///< the median of the ratios of single samples
    fine_median,    ///< the same of whole turns, resolved below the timer's step
    mean,
    tail,  ///< the 99th percentile
    time,  ///< the numerator's median in nanoseconds, resolved below the timer's step
  };

  std::string numerator;
  std::string denominator;
  Kind kind = Kind::paired_median;
  std::size_t block = 1;       ///< the samples of one turn
  bool per_operation = false;  ///< since each arm has sized its own samples
};

}  // namespace rib
