#pragma once

#include <vector>

#include "probe/result.hpp"
#include "report/chart.hpp"
#include "report/table.hpp"
#include "store/records.hpp"

namespace rib {

/// A row for each quantity. For people the numbers carry their units, which differ from row to row.
Table probe_table(const probe::Result& result, const MachineRecord& machine, Format format);

/// The same from a store, for people.
Table probe_table(const ProbeRecord& record);
/// Cycles against size, pages and code, with the steps that were found marked.
std::vector<Chart> probe_charts(const ProbeRecord& record);
/// Of each machine, the probe that started last.
std::vector<ProbeRecord> latest_probes(const std::vector<ProbeRecord>& oldest_first);

}  // namespace rib
