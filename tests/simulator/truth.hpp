#pragma once

// Holds a probe's findings against the design that it examined.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "machine/probe/result.hpp"
#include "machine/probe/search/detect.hpp"
#include "tests/simulator/design.hpp"

namespace rib::test {

using Truths = std::map<std::string, double>;

/// The sizes, ways and entries that every probe looks for.
Truths geometry_of(const Design& design);
/// What `--front-end` adds.
Truths front_end_of(const Design& design);

struct Score {
  std::size_t exact = 0;
  std::size_t ranges = 0;
  std::vector<std::string> undetermined;  ///< each quantity with its reason
  /// A value that is not the truth, or a range that misses it or is too wide.
  std::vector<std::string> wrong;
  std::vector<std::string> needless_ranges;  ///< right, but for a TLB whose knee is sharp
};
Score score(const Design& design, const Truths& truths, const probe::Result& result);

/// Searches for the prefetcher alone. A range is wrong if it lies to one side of the truth, and any value is
/// wrong where there is nothing to find.
Score score_of_prefetcher(const Design& design, std::uint64_t seed);

probe::Result probe_of(const Design& design, std::uint64_t seed, double budget_ns = probe::default_budget_ns);
probe::Result probe_with_front_end(const Design& design, std::uint64_t seed);

}  // namespace rib::test
