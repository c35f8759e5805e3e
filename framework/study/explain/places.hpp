#pragma once

// A footprint in the user's terms: functions, variables, the stack and the heap.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "report/table.hpp"
#include "runtime/trace/footprint.hpp"
#include "stats/statistics.hpp"
#include "study/explain/names.hpp"

namespace rib::explain {

struct Extent {
  std::uint64_t lines = 0;
  std::uint64_t pages = 0;
  std::uint64_t used_bytes = 0;
  std::uint64_t branches = 0;  ///< jumps, calls and returns, each counted once

  [[nodiscard]] std::uint64_t fetched_bytes() const { return lines * trace::line_bytes; }
};

/// One cache line of a place.
struct UsedLine {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;  ///< a bit for each that is used
  std::uint64_t user = 0;   ///< the instruction that touched it first
};

/// A function, or some data.
struct Place {
  std::string name;
  std::string symbol;   ///< as the linker knows it; empty if the file does not say
  std::string library;  ///< the file's last name; empty for the heap and the stack
  std::string source;   ///< of the first instruction that ran in it, or that touched it
  Extent extent;
  Selection selection;     ///< for a function, the heap that it touches first
  Estimate extra_ns = {};  ///< unknown unless an intervention measured it
  std::vector<UsedLine> used_lines = {};
};

struct Places {
  std::vector<Place> functions;  ///< in the order of their first use
  std::vector<Place> data;       ///< likewise
  Extent all_code;
  Extent all_data;
};

Extent extent_of(std::span<const trace::Instruction> code);
Places places_of(const trace::Footprint& footprint, Names& names);

/// A row for each line of the footprint's places. `subject` fills the first column.
Table footprint_table(const Places& places, const trace::Footprint& footprint, Names& names,
                      const std::string& subject);

/// Sorts data by the cost that was shown. The rest follow by their size, which is the best guess of it.
void rank(std::vector<Place*>& places);

}  // namespace rib::explain
