#pragma once

// A step just before a call, which puts some of the core's resources into a known state. Taken by a slowed
// call and a warm one alike, it removes whatever difference those resources made between the two.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace rib {

/// Part of a footprint's data, in terms that hold in every process.
struct Selection {
  enum class Kind {
    nothing,
    data,   ///< in `ranges`
    heap,   ///< the data outside any file and the stack that code in `ranges` touches first
    stack,  ///< all of it
  };

  Kind kind = Kind::nothing;
  std::string file;  ///< empty for code that lies in none
  /// From the first address to the one after the last, as the file numbers them.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;

  bool operator==(const Selection&) const = default;
};

struct Levelling {
  /// Each also does what those before it do.
  enum class Depth {
    none,
    vector_units,  ///< wakes them
    translations,  ///< restores those of the footprint's pages
    data,          ///< restores its lines of data
    code_lines,    ///< restores its lines of code to the second cache
    code_caches,   ///< displaces the first instruction cache and the decoded instructions
    wait,          ///< takes the time and the room of the next two, but has no branches; their control
    directions,    ///< displaces what the branch predictor has learnt
    targets,       ///< displaces the branches' targets
  };

  Depth depth = Depth::none;
  Selection omitted;        ///< is not restored
  bool lets_sleep = false;  ///< a pause takes the place of waking the vector units, as its control

  /// For estimates.
  [[nodiscard]] double rough_ns() const {
    return depth >= Depth::wait ? 2e6 : depth > Depth::none ? 30e3 : 0;
  }
};

}  // namespace rib
