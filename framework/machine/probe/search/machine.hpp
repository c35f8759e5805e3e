#pragma once

// The seam between the search and what it examines. Nothing crosses it but the page size and times, so the
// search cannot learn what a machine declares, and tests can give it a simulated one.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace rib::probe {

/// A ring of places, each visited only after the one before it.
struct Walk {
  enum class Kind {
    loads,  ///< in the machine's pool of memory
    /// Loads where page i is a view of the frame that holds byte `i * slot_bytes` of a small buffer: many
    /// translations and little data. Neighbours share a frame, so no TLB can merge their entries.
    aliased_loads,
    jumps,  ///< predicted, so that the front end runs at full speed
    /// Blocks of too many instructions for a cache of decoded ones, each ending in a jump that is always
    /// mispredicted. No prefetch can hide the time to fetch the next block.
    stalled_jumps,
    /// The same, slowed by a fence. Where blocks follow each other quickly, some cores keep a line more than
    /// a set of the L1i has ways.
    fenced_jumps,
  };
  /// The most that a stalled jump takes at one place. A predicted one takes at most half of it.
  static constexpr std::size_t block_bytes = 64;

  Kind kind = Kind::loads;
  std::vector<std::size_t> offsets;
  std::size_t slot_bytes = 0;

  [[nodiscard]] bool is_mispredicted() const {
    return kind == Kind::stalled_jumps || kind == Kind::fenced_jumps;
  }
};

/// Code that works the front end, and is no ring of places.
struct Routine {
  enum class Kind {
    repeating_branch,  ///< a step is one branch, whose random outcomes repeat after `extent` steps
    random_branch,     ///< the same branch, with outcomes that never repeat
    /// A step is two independent loads from memory with `extent` NOPs between them. They overlap only while
    /// the reorder buffer holds both.
    loads_around_nops,
    loads_around_zeroing,  ///< the same with instructions that clear a register
    straight_code,         ///< a step is one of `extent` bytes of long NOPs
    dense_code,            ///< the same with short NOPs, too many for a cache of decoded instructions
    flushed_code,          ///< long NOPs that are removed from every cache before they run
  };

  Kind kind = Kind::repeating_branch;
  std::size_t extent = 0;
  std::uint64_t seed = 0;
};

/// A walk or routine that is ready to be timed.
class TimedLoop {
 public:
  virtual ~TimedLoop() = default;
  /// Warms it up, then times about this many steps.
  virtual double ns_per_step(std::size_t steps) = 0;
};

/// Loads some places of the pool, does what may evict them, and times loading them again.
struct Reload {
  std::span<const std::size_t> offsets;
  std::span<const std::size_t> read_pages;  ///< page numbers; each is read whole, several times over
  std::size_t line_bytes = 0;
  bool flush = false;              ///< removes the places from every cache
  bool warm_translations = false;  ///< then reads the first line of each place's page, to refill the TLB
  std::size_t chains = 1;          ///< the places fall into this many equal runs, and each is timed by itself
  bool has_one_load = false;  ///< one instruction loads them all, so that a prefetcher can learn its stride
};

/// The time to visit a little data again, after other data.
struct Revisit {
  double ns = 0;
  double flushed_ns = 0;  ///< the same when it surely comes from memory
};

/// How the core is running at one moment.
struct Pace {
  double cycle_ns = 0;
  double nops_per_cycle = 0;  ///< falls while another hardware thread shares the core
};

/// What the system refuses, such as memory or generated code, is a std::system_error.
class Machine {
 public:
  virtual ~Machine() = default;

  [[nodiscard]] virtual std::size_t page_bytes() const = 0;
  virtual double now_ns() = 0;
  virtual Pace pace() = 0;
  /// Makes the pool at least this large. Growing it may give every page a new frame.
  virtual void reserve(std::size_t bytes) = 0;
  /// Grows the pool if the walk needs that. `walk` must outlive the trial.
  virtual std::unique_ptr<TimedLoop> prepare(const Walk& walk) = 0;
  virtual std::unique_ptr<TimedLoop> prepare_routine(const Routine& routine) = 0;
  /// A time for each chain.
  virtual std::vector<double> ns_per_load(const Reload& reload) = 0;
  /// After so much other data.
  virtual Revisit revisit(std::uint64_t bytes) = 0;
};

}  // namespace rib::probe
