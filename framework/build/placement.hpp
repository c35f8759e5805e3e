#pragma once

// Builds a plug-in several times, with its functions at other addresses. Padding at link time would be
// swallowed by a section's alignment, so it goes into the compiler's assembly code.

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/structure.hpp"

namespace rib::build {

struct ShiftedAssembly {
  std::string text;
  std::set<std::string> functions;  ///< that were shifted
};

/// Moves all the code by whole cache lines, and starts each function at an offset in its line, unless it asks
/// to be aligned more strictly. The padding never runs.
ShiftedAssembly shift_functions(std::string_view assembly, std::size_t placement);

/// For each of these plug-ins that RIB compiled, its builds, if their addresses prove to differ. They last as
/// long as this process.
std::map<std::string, std::vector<std::string>> place(const std::set<std::string>& plugins);

}  // namespace rib::build
