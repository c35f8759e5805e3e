#pragma once

// The table and the picture of a comparison.

#include <string>
#include <vector>

#include "report/chart.hpp"
#include "report/table.hpp"
#include "study/ab/comparisons.hpp"

namespace rib::ab {

/// Programs get a row for each result. People get the subjects side by side.
Table table_of(const Comparisons& answer, bool for_people);

/// What the rows' flags mean, but for those that the caveats explain.
std::vector<std::string> notes_on_flags(const Comparisons& answer);

/// Each subject's time over the reference's. It has no curve if nothing was measured.
Chart chart_of(const Comparisons& answer, const MachineRecord& machine);

}  // namespace rib::ab
