#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "stats/pairing.hpp"

namespace rib {
namespace {

bool is_later(const ExperimentSummary& a, const ExperimentSummary& b) {
  return std::tie(a.last_worker.started, a.experiment.id) > std::tie(b.last_worker.started, b.experiment.id);
}

/// Of an experiment's variants on one machine, only the one measured last is compared.
std::vector<const ExperimentSummary*> latest_variants(std::span<const ExperimentSummary> store,
                                                      std::string_view which,
                                                      std::vector<std::string>& notes) {
  std::vector<const ExperimentSummary*> latest;
  for (const ExperimentSummary& one : store) {
    const auto supersedes = [&](const ExperimentSummary& other) {
      return other.experiment.name == one.experiment.name &&
             other.experiment.machine.name == one.experiment.machine.name && is_later(other, one);
    };
    if (std::ranges::none_of(store, supersedes)) {
      latest.push_back(&one);
    } else {
      notes.push_back(fmt::format("{}: variant {} of the {} store is left out for a later one",
                                  one.experiment.name, one.experiment.variant, which));
    }
  }
  return latest;
}

/// The namesake from the same machine, or else the latest.
const ExperimentSummary* partner_of(const ExperimentRecord& experiment, const std::string& old_name,
                                    std::span<const ExperimentSummary* const> candidates) {
  const ExperimentSummary* partner = nullptr;
  for (const ExperimentSummary* candidate : candidates) {
    if (candidate->experiment.name != old_name) continue;
    if (candidate->experiment.machine.name == experiment.machine.name) return candidate;
    if (partner == nullptr || is_later(*candidate, *partner)) partner = candidate;
  }
  return partner;
}

void require_experiment(std::span<const ExperimentSummary> store, const std::string& name,
                        std::string_view which) {
  std::vector<std::string> names;
  for (const ExperimentSummary& one : store) {
    if (std::ranges::count(names, one.experiment.name) == 0) names.push_back(one.experiment.name);
  }
  if (std::ranges::count(names, name) > 0) return;
  throw InputError(
      fmt::format("the {} store has no experiment '{}'; {}", which, one_line(name), suggest(name, names)));
}

/// Two checkouts have the same input in different folders.
Cell without_folder(const Cell& cell, const ExperimentRecord& experiment) {
  const auto* const path = std::get_if<std::string>(&cell);
  if (path == nullptr || !experiment.inputs.contains(*path)) return cell;
  return path->substr(path->rfind('/') + 1);
}

std::vector<std::string> input_hashes(const PointSummary& row, const ExperimentRecord& experiment) {
  std::vector<std::string> hashes;
  for (const Cell& cell : row.parameters) {
    const auto* const path = std::get_if<std::string>(&cell);
    if (path != nullptr && experiment.inputs.contains(*path)) hashes.push_back(experiment.inputs.at(*path));
  }
  return hashes;
}

/// Release 0.2 stored the values of `env` themselves, so those are paired by their digests.
Cell as_digest(const Cell& cell) {
  if (const auto* const whole = std::get_if<std::int64_t>(&cell)) return digest_for(std::to_string(*whole));
  const auto* const text = std::get_if<std::string>(&cell);
  return text != nullptr ? digest_for(*text) : cell;
}

using PointKey = std::pair<std::string, std::map<std::string, Cell>>;

/// A parameter that only one side has, as after a release that added it, is no obstacle unless it varies.
PointKey key_of(const ExperimentSummary& own, const PointSummary& row, const ExperimentSummary& other) {
  PointKey key{row.phase, {}};
  for (std::size_t i = 0; i < row.parameters.size(); ++i) {
    const Column& column = own.experiment.parameters[i];
    const std::string& name = column.name;
    const bool is_shared = std::ranges::count(other.experiment.parameters, name, &Column::name) > 0;
    const bool has_stage = std::ranges::count(other.experiment.parameters, column.stage, &Column::stage) > 0;
    const auto varies = [&] {
      return std::ranges::any_of(
          own.rows, [&](const PointSummary& any) { return any.parameters[i] != row.parameters[i]; });
    };
    if (column.part == Part::baseline || row.parameters[i] == Cell()) continue;
    if (is_shared || !has_stage || varies())
      key.second[name] = row.written.contains(name)       ? row.written.at(name)
                         : column.key.starts_with("env.") ? as_digest(row.parameters[i])
                                                          : without_folder(row.parameters[i], own.experiment);
  }
  return key;
}

void pair_points(const ExperimentSummary* before, const ExperimentSummary* after,
                 std::vector<ComparedRow>& points) {
  std::multimap<PointKey, const PointSummary*> unpaired;
  if (before != nullptr) {
    for (const PointSummary& row : before->rows)
      unpaired.emplace(key_of(*before, row, after != nullptr ? *after : *before), &row);
  }
  if (after != nullptr) {
    for (const PointSummary& row : after->rows) {
      const PointKey key = key_of(*after, row, before != nullptr ? *before : *after);
      ComparedRow& point = points.emplace_back(
          ComparedRow{.experiment = after, .new_row = &row, .failed = row.status == status::failed});
      if (before == nullptr || !unpaired.contains(key)) continue;
      point.old_row = unpaired.extract(unpaired.lower_bound(key)).mapped();  // of equal keys, the first
      point.failed |= row.has_error && !point.old_row->has_error;
      point.inputs_differ =
          input_hashes(*point.old_row, before->experiment) != input_hashes(row, after->experiment);
      point.unlike = before->experiment.realtime != after->experiment.realtime
                         ? "only one side ran at real-time priority"
                         : difference_of_cpus(before->experiment.machine, after->experiment.machine);
    }
  }
  for (const auto& [key, row] : unpaired) points.push_back({.experiment = before, .old_row = row});
}

}  // namespace

void pair_experiments(std::span<const ExperimentSummary> old_store,
                      std::span<const ExperimentSummary> new_store, const FormerNames& former,
                      Comparison& result) {
  for (const auto& [now, then] : former) {
    require_experiment(old_store, then, "old");
    require_experiment(new_store, now, "new");
    result.notes.push_back(fmt::format("{}: compared with {} of the old store", now, then));
  }
  const auto olds = latest_variants(old_store, "old", result.notes);
  auto unpaired = olds;
  for (const ExperimentSummary* after : latest_variants(new_store, "new", result.notes)) {
    const std::string& name = after->experiment.name;
    const ExperimentSummary* const before =
        partner_of(after->experiment, former.contains(name) ? former.at(name) : name, olds);
    if (before != nullptr && before->experiment.machine.name != after->experiment.machine.name) {
      result.notes.push_back(fmt::format("{}: these are different machines, {} and {}",
                                         after->experiment.name, before->experiment.machine.name,
                                         after->experiment.machine.name));
    }
    std::erase(unpaired, before);
    pair_points(before, after, result.rows);
  }
  for (const ExperimentSummary* before : unpaired) pair_points(before, nullptr, result.rows);
}

}  // namespace rib
