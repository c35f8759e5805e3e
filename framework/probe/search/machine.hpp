#pragma once

// The seam between the search and what it examines. Nothing crosses it but the page size and times, so the
// search cannot learn what a machine declares, and tests can give it a simulated one.

#include <cstddef>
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
  };
  /// The most that a stalled jump takes at one place. A predicted one takes at most half of it.
  static constexpr std::size_t block_bytes = 64;

  Kind kind = Kind::loads;
  std::vector<std::size_t> offsets;
  std::size_t slot_bytes = 0;
};

/// A walk that is ready to be timed.
class Trial {
 public:
  virtual ~Trial() = default;
  /// Warms the walk up, then times about this many steps.
  virtual double ns_per_step(std::size_t steps) = 0;
};

/// Loads some places of the pool, does what may evict them, and times loading them again.
struct Reload {
  std::span<const std::size_t> offsets;
  std::span<const std::size_t> read_pages;  ///< page numbers; each is read whole, several times over
  std::size_t line_bytes = 0;
  bool flush = false;              ///< removes the places from every cache
  bool warm_translations = false;  ///< then reads the first line of each place's page, to refill the TLB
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
  virtual std::unique_ptr<Trial> prepare(const Walk& walk) = 0;
  virtual double ns_per_load(const Reload& reload) = 0;
};

}  // namespace rib::probe
