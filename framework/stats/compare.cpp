#include "stats/compare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "stats/pairing.hpp"
#include "store/profile_store.hpp"

namespace rib {
namespace {

std::vector<RunResult> compared_runs(const PointSummary& side, bool per_operation) {
  std::vector<RunResult> runs = side.runs;
  for (RunResult& run : runs) {
    const double share = per_operation && run.ns > 0 ? run.ns_per_op / run.ns : 1;
    for (double* const time : {&run.ns, &run.mean_ns, &run.step_ns}) *time *= share;
  }
  return runs;
}

}  // namespace

std::string ComparedRow::obstacle() const {
  const std::array sides = {std::pair(new_row, "new"), std::pair(old_row, "old")};
  for (const auto& [row, which] : sides) {
    if (row == nullptr) return fmt::format("not in the {} store", which);
  }
  if (failed && !doubt.empty()) return doubt;
  for (const auto& [row, which] : sides) {
    if (row->status != status::ok)
      return fmt::format("{} in the {} store: {}", row->status, which, row->reason);
    if (std::ranges::count(row->runs, 0.0, &RunResult::ns) > 0)
      return fmt::format("no time in a run of the {} store", which);
    if (row->runs.size() < 2) return fmt::format("one run in the {} store gives no interval", which);
  }
  if (inputs_differ) return "the contents of an input file differ";
  return unlike.empty() ? doubt : unlike;
}

bool ComparedRow::counts() const {
  return judgement.gate == Gate::failed || (is_required && old_row != nullptr && !old_row->runs.empty());
}

Gate Comparison::gate() const {
  std::optional<Gate> worst;
  for (const ComparedRow& row : rows) {
    if (row.counts()) worst = std::max(worst.value_or(Gate::passed), row.judgement.gate);
  }
  return worst.value_or(Gate::open);
}

std::string difference_of_cpus(const MachineRecord& before, const MachineRecord& after) {
  if (before.cpu_model != after.cpu_model)
    return fmt::format("the CPU models differ, '{}' and '{}'", before.cpu_model, after.cpu_model);
  return before.core_type != after.core_type ? "the kinds of core differ" : "";
}

Results results_of(const Store& store) {
  return {summarise(store), summarise_profiles(ProfileStore(store).runs())};
}

Comparison compare(const Results& old_store, const Results& new_store, const Criteria& criteria,
                   const FormerNames& former) {
  Comparison result;
  pair_experiments(old_store.experiments, new_store.experiments, former, result);
  pair_profiles(old_store.profiles, new_store.profiles, result);
  const auto is_pair = [](const ComparedRow& row) {
    return row.is_in_both() && !row.old_row->runs.empty() && !row.new_row->runs.empty() && !row.inputs_differ;
  };
  const auto pairs = static_cast<double>(std::ranges::count_if(result.rows, is_pair));
  for (ComparedRow& row : result.rows) {
    if (is_pair(row)) {
      const std::vector<RunResult> before = compared_runs(*row.old_row, row.is_per_operation());
      const std::vector<RunResult> after = compared_runs(*row.new_row, row.is_per_operation());
      const Difference medians = compare_runs(before, after, 1 - usual_error / pairs);
      const Difference means = compare_runs(before, after, 1 - error_rate / pairs, &RunResult::mean_ns);
      row.judgement = judge_ratios(medians.ratio, means.ratio, {}, criteria);
      row.speed_ratio = medians.speed_ratio;
      row.slowdown_ratio = compare_slowdowns(row.old_row->runs, row.new_row->runs, 1 - usual_error / pairs);
    }
    if (!row.unlike.empty()) row.judgement.gate = Gate::open;
    if (!row.doubt.empty() || (row.new_row != nullptr && row.new_row->status != status::ok))
      row.judgement.gate = row.judgement.gate == Gate::failed ? Gate::failed : Gate::open;
    // A long run is repeated unless short runs bear it out, and those have rows of their own.
    if (is_pair(row) && row.is_per_operation() && row.new_row->status == status::ok &&
        row.old_row->runs.size() == 1 && row.new_row->runs.size() == 1)
      row.is_required = false;
    if (row.failed) row.judgement.gate = Gate::failed;
  }
  return result;
}

}  // namespace rib
