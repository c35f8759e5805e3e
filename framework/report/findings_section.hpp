#pragma once

#include <span>
#include <string>

#include "stats/summary.hpp"

namespace rib {

/// The ranked list that a page begins with. Each entry links to `#experiment-ID`.
std::string html_findings(std::span<const ExperimentSummary> summaries);

}  // namespace rib
