#pragma once

#include <map>
#include <ostream>
#include <span>
#include <string>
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

/// What a store knows of one machine: each quantity and curve from the latest probe that has it.
struct ProbedMachine {
  MachineRecord machine;
  probe::Result result;
  std::map<std::string, std::string> started;  ///< by quantity
  std::string last_started;
};

/// In the order of the machines' names.
std::vector<ProbedMachine> latest_probes(const std::vector<ProbeRecord>& oldest_first);

/// For programs: a row for each machine and quantity.
Table probe_rows(std::span<const ProbedMachine> machines);
/// For programs: the same for every probe, and a row for each point of its curves.
Table probe_export(const std::vector<ProbeRecord>& probes);
/// For people: one machine's table, or a column for each of several.
Table readable_probes(std::span<const ProbedMachine> machines);
/// Machines of one name are paired. If there are none, each of one store is paired with each of the other.
/// People get a table for each pair, and programs one for all.
std::vector<Table> compare_probes(std::span<const ProbedMachine> before, std::span<const ProbedMachine> after,
                                  bool for_people);

/// The value with its unit, or both ends of a range.
std::string answer_of(const probe::Property& finding);
/// Each picture has the curves of all the machines. For a single one, the steps that were found are marked.
std::vector<Chart> probe_charts(std::span<const ProbedMachine> machines);

}  // namespace rib
