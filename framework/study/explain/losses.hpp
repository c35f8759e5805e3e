#pragma once

// Where the extra time goes. A stack's hits add up to its time in an arm. Its time in the slowed call, less
// that in the warm one, is what it loses, whatever the cause.

#include <set>
#include <span>
#include <string>
#include <vector>

#include "runtime/trace/stacks.hpp"
#include "study/explain/places.hpp"

namespace rib::explain {

struct NamedHit {
  std::vector<const Call*> calls;  ///< the outermost first
  bool is_slowed = false;
  bool was_in_kernel = false;
  double ns = 0;  ///< of a mean call of its arm
};

/// One phase of one run.
using SampledRun = std::vector<NamedHit>;

/// The hits of one phase, from a paired protocol.
std::vector<NamedHit> named_hits(const trace::Stacks& stacks, std::size_t phase, Names& names);

struct Losses {
  static constexpr std::string_view kernel_name = "[kernel]";
  static constexpr std::size_t fewest_slowed_hits = 100;

  struct Function {
    Place place;  ///< its `extra_ns` is its own, and its `source` is its costliest line
    Estimate inclusive_ns;
    double kernel_ns = 0;  ///< the part of its own that its system calls lose
  };
  /// A chain of calls, with recursion left out. It holds its last function, and those below it that have no
  /// path of their own.
  struct Path {
    std::vector<std::string> calls;
    std::size_t last_own = 0;     ///< the last of them that is the user's own code
    Place place;                  ///< has no name; its `source` is the costliest line of that code
    std::set<std::size_t> holds;  ///< indices of functions
  };
  /// Of a flame graph. Noise may give a stack a loss below 0, which has no width, and so its neighbours are
  /// narrowed to fit their caller.
  struct Box {
    std::string name;
    std::size_t depth = 0;
    double begin_ns = 0;
    double inclusive_ns = 0;
    double own_ns = 0;
  };

  std::vector<Function> functions;  ///< the costliest first
  std::vector<Path> paths;          ///< likewise; they share no time
  std::vector<Box> boxes;           ///< each before its callees
  std::size_t slowed_hits = 0;
};

/// The losses are scaled to add up to `total_ns`, and their intervals come from the spread between the runs.
/// There are none if the hits are too few, or the runs show no slowdown.
Losses losses_of(std::span<const SampledRun> runs, double total_ns);

/// Gives each function and path the code that it runs. An inlined function that was never hit counts for its
/// caller.
void add_extents(Losses& losses, const trace::Footprint& footprint, Names& names);

/// A line for each stack under `root`, with its own loss in whole nanoseconds, as flame-graph tools read it.
std::string folded_stacks(const Losses& losses, const std::string& root);

}  // namespace rib::explain
