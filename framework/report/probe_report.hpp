#pragma once

#include <ostream>
#include <span>
#include <vector>

#include "machine/probe/result.hpp"
#include "report/chart.hpp"
#include "report/table.hpp"
#include "store/records.hpp"

namespace rib {

/// A row for each quantity. For people the numbers carry their units, which differ from row to row.
Table probe_table(const probe::Result& result, const MachineRecord& machine, Format format);

/// The answers so far, on a terminal. They are erased at the end, where the table takes their place.
class LiveAnswers {
 public:
  explicit LiveAnswers(std::ostream& terminal) : terminal_(terminal) {}
  LiveAnswers(const LiveAnswers&) = delete;
  LiveAnswers& operator=(const LiveAnswers&) = delete;
  ~LiveAnswers() { show({}); }

  /// Replaces what was shown.
  void show(std::span<const probe::Property> findings);

 private:
  std::ostream& terminal_;
  std::size_t lines_ = 0;
};

/// The table of a stored probe, for people.
Table probe_table(const ProbeRecord& record);
/// Cycles against size, pages and code, with the steps that were found marked.
std::vector<Chart> probe_charts(const ProbeRecord& record);
/// Of each machine, the probe that started last.
std::vector<ProbeRecord> latest_probes(const std::vector<ProbeRecord>& oldest_first);

}  // namespace rib
