#pragma once

#include <string>
#include <vector>

#include "study/ab/comparisons.hpp"

namespace rib::ab {

/// "b.cpp against a.cpp".
std::string title_of(const Comparisons& answer);

/// Which subject wins, by how much, and where that changes; then failures, the gate and the caveats.
std::vector<std::string> describe(const Comparisons& answer);

}  // namespace rib::ab
