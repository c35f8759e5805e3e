#include "stats/profile_summary.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "stats/flags.hpp"

namespace rib {
namespace {

/// A figure that one part lacks is unknown for the whole.
void add_entry(ProfileEntry& sum, const ProfileEntry& part, bool is_first) {
  if (is_first) {
    sum = part;
    return;
  }
  std::erase_if(sum.figures, [&](const auto& figure) { return !part.figures.contains(figure.first); });
  for (auto& [name, value] : sum.figures) {
    const double other = part.figures.at(name);
    value = name.starts_with("longest") ? std::max(value, other) : value + other;
  }
  for (const auto histogram : {&ProfileEntry::histogram, &ProfileEntry::wait_histogram}) {
    (sum.*histogram).resize(std::max((sum.*histogram).size(), (part.*histogram).size()));
    for (std::size_t i = 0; i < (part.*histogram).size(); ++i) (sum.*histogram)[i] += (part.*histogram)[i];
  }
}

/// The kernel notes the mode at each of its ticks, so user time is a count of rare events, and kernel time is
/// the rest of the CPU time. An error of over half gives no answer.
void split_cpu_time(ProfileFigures& sums, double tick_ns) {
  constexpr double fewest_ticks = 10;
  const double cpu_ns = figure_in(sums, "cpu_ns");
  const double sampled_ns = figure_in(sums, "sampled_user_ns");
  const double scatter_ns = tick_ns * (2 * std::sqrt(sampled_ns / tick_ns) + 3);  // a Poisson count's 95%
  const double error_ns = scatter_ns + figure_in(sums, "sampling_bias_ns");
  sums.erase("sampled_user_ns");
  sums.erase("sampling_bias_ns");
  if (std::isnan(error_ns) || cpu_ns < fewest_ticks * tick_ns || error_ns > cpu_ns / 2) return;
  sums["user_ns"] = std::min(sampled_ns, cpu_ns);
  sums["kernel_ns"] = cpu_ns - sums["user_ns"];
  sums["split_error_ns"] = error_ns;
}

/// Gathers entries into rows. A run without an entry adds zero, since it did not happen there.
class RowMaker {
 public:
  explicit RowMaker(std::span<const ProfileRun> runs) : runs_(runs) {}

  void add(std::size_t run, const ProfileEntry& entry) {
    const auto [found, is_first] = rows_.try_emplace({entry.kind, entry.name, entry.group});
    ProfileRow& row = found->second;
    add_entry(row, entry, is_first);
    ++row.entries;
    for (std::size_t i = row.total.runs.size(); i < runs_.size(); ++i) {
      const ProfileFigures& machine = runs_[i].figures;
      row.total.runs.push_back({.ns = 0,
                                .mean_ns = 0,
                                .step_ns = figure_in(machine, "step_ns"),
                                .circumstances = {.core_ghz = figure_in(machine, "core_ghz"),
                                                  .nops_per_ns = figure_in(machine, "nops_per_ns")}});
    }
    RunResult& result = row.total.runs[run];
    result.mean_ns = result.ns += figure_in(entry.figures, "total_ns");
  }

  std::vector<ProfileRow> finish() {
    std::vector<ProfileRow> rows;
    rows.reserve(rows_.size());
    for (auto& [key, row] : rows_) rows.push_back(averaged(std::move(row)));
    std::ranges::stable_sort(rows, std::greater(), [](const ProfileRow& row) {
      return std::pair(row.kind, row.total.mean_ns.value);
    });
    return rows;
  }

 private:
  [[nodiscard]] ProfileRow averaged(ProfileRow row) const {
    const auto runs = static_cast<double>(runs_.size());
    split_cpu_time(row.figures, figure_in(runs_.back().figures, "kernel_tick_ns"));
    for (auto& [name, value] : row.figures) value /= name.starts_with("longest") ? 1 : runs;
    for (double& count : row.histogram) count /= runs;
    for (double& count : row.wait_histogram) count /= runs;
    row.total.status = status::ok;
    combine_runs(row.total, 0);
    row.total.flags = flags_of(row);
    return row;
  }

  std::span<const ProfileRun> runs_;
  std::map<std::tuple<std::string, std::string, std::string>, ProfileRow> rows_;
};

void add_profile_rows(ProfileSummary& summary) {
  RowMaker program(summary.runs);
  RowMaker rows(summary.runs);
  RowMaker groups(summary.runs);
  for (std::size_t i = 0; i < summary.runs.size(); ++i) {
    const ProfileRun& run = summary.runs[i];
    program.add(i, {.kind = std::string(profile_kind::program), .name = "wall time", .figures = run.figures});
    for (ProfileEntry entry : run.entries) {
      rows.add(i, entry);
      entry.name.clear();
      if (entry.kind == profile_kind::call) groups.add(i, entry);
    }
  }
  summary.program = program.finish().front();
  summary.rows = rows.finish();
  summary.call_groups = groups.finish();
}

}  // namespace

std::span<const ProfileRow> ProfileSummary::of_kind(std::string_view kind) const {
  const auto first = std::ranges::find(rows, kind, &ProfileRow::kind);
  return {first, static_cast<std::size_t>(std::ranges::count(rows, kind, &ProfileRow::kind))};
}

std::vector<ProfileSummary> summarise_profiles(std::vector<ProfileRun> runs) {
  const auto identity = [](const ProfileRun& run) {
    return std::tie(run.machine.name, run.name, run.variant, run.failure);
  };
  // In the order of their latest runs.
  std::vector<ProfileSummary> summaries;
  for (ProfileRun& run : runs) {
    const auto same = std::ranges::find_if(summaries, [&](const ProfileSummary& summary) {
      return identity(summary.latest()) == identity(run);
    });
    if (same == summaries.end()) {
      summaries.emplace_back();
    } else {
      std::rotate(same, same + 1, summaries.end());
    }
    summaries.back().runs.push_back(std::move(run));
  }
  for (ProfileSummary& summary : summaries) add_profile_rows(summary);
  return summaries;
}

}  // namespace rib
