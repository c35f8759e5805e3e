#include "stats/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/cpu_use.hpp"
#include "base/text.hpp"
#include "stats/flag_table.hpp"

namespace rib {
namespace {

/// What holds for points holds for a prediction too, unless the table says otherwise. Null for a flag that a
/// user's workload made up.
const Flag* find_flag(std::string_view name, const PointSummary& row, Topic topic) {
  for (const Topic wanted : {topic, Topic::point}) {
    for (const Flag& entry : flag_table()) {
      if (entry.name == name && entry.topic == wanted && (entry.fits == nullptr || entry.fits(row)))
        return &entry;
    }
  }
  return nullptr;
}

}  // namespace

std::vector<std::string> flags_of(const PointSummary& row) {
  std::vector<std::string> flags;
  if (row.runs.empty()) return flags;
  for (const Flag& entry : flag_table()) {
    if (entry.applies != nullptr && entry.applies(row)) flags.emplace_back(entry.name);
  }
  for (const RunResult& run : row.runs) add_new_flags(flags, split(run.flags, ' '));
  std::erase(flags, co_runner_disturbed);  // the table has counted those runs
  return flags;
}

void add_new_flags(std::vector<std::string>& flags, std::span<const std::string> more) {
  for (const std::string& name : more) {
    if (std::ranges::count(flags, name) == 0) flags.push_back(name);
  }
}

std::vector<std::string> flags_of(const ProfileRow& row) {
  std::vector<std::string> flags;
  for (const Flag& entry : flag_table()) {
    if (entry.applies_to_profile != nullptr && entry.applies_to_profile(row)) flags.emplace_back(entry.name);
  }
  return flags;
}

void flag_cold_baselines(ExperimentSummary& summary) {
  const auto subject_of = [&](const PointSummary& row) {
    std::vector<Cell> subject = {row.phase};
    for (std::size_t c = 0; c < row.parameters.size(); ++c) {
      if (summary.experiment.parameters[c].part != Part::interferer) subject.push_back(row.parameters[c]);
    }
    return subject;
  };
  std::map<std::vector<Cell>, double> lowest_ns;
  std::set<std::vector<Cell>> drifters;  // whose baseline grows with every call that re-warms it
  for (const PointSummary& row : summary.rows) {
    double& lowest = lowest_ns.try_emplace(subject_of(row), unknown).first->second;
    if (!row.runs.empty() && !row.has(flag::near_floor)) lowest = std::fmin(lowest, row.baseline_ns.value);
    if (row.has(flag::drifting)) drifters.insert(subject_of(row));
  }
  // A busy sibling thread alone can nearly double a time.
  for (PointSummary& row : summary.rows) {
    if (row.baseline_ns.value > 2 * lowest_ns.at(subject_of(row)) && !drifters.contains(subject_of(row)))
      row.flags.emplace_back(flag::cold_baseline);
  }
}

std::vector<std::string> doubts_of(const PointSummary& row) {
  std::vector<std::string> doubts = row.flags;
  std::erase_if(doubts, [&](const std::string& name) {
    const Flag* const entry = find_flag(name, row, Topic::point);
    return entry != nullptr && entry->matters != nullptr && !entry->matters(row);
  });
  return doubts;
}

void FlagNotes::add(const PointSummary& row, std::span<const std::string> flags, Topic topic) {
  for (const std::string& name : flags) {
    const Flag* const entry = find_flag(name, row, topic);
    ++rows_[{name,
             entry != nullptr ? entry->advice : "The workload gave this warning; see its documentation."}];
  }
}

std::vector<std::string> FlagNotes::lines() const {
  std::vector<std::string> notes;
  notes.reserve(rows_.size());
  for (const auto& [note, rows] : rows_)
    notes.push_back(fmt::format("{} ({}): {}", note.first, counted(rows, "row"), note.second));
  return notes;
}

}  // namespace rib
