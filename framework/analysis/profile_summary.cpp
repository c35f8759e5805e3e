#include "analysis/profile_summary.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

namespace rib {
namespace {

struct ProfileFlag {
  std::string_view name;
  bool (*applies)(const ProfileRow&);
  std::string_view meaning;
};

/// Without the waiting, which has no floor and uses no CPU.
double ns_inside(const ProfileRow& row) {
  return row[row.kind == profile_kind::lock ? "hold_ns" : "total_ns"];
}

/// What takes a std::mutex or std::shared_mutex in libstdc++ without optimisation, and in libc++.
constexpr std::array<std::string_view, 4> lock_wrappers = {" in __gthread_", " in std::__glibcxx_rwlock_",
                                                           " in std::__1::", " in libc++.so"};

constexpr auto profile_flags = std::to_array<ProfileFlag>({
    {"near-floor", [](const ProfileRow& row) { return row["floor_ns"] > 0.1 * ns_inside(row); },
     "The profiler's own floor, floor_ns, is over a tenth of the time inside. The count is exact; take the "
     "time as an upper bound."},
    {"inner-overhead", [](const ProfileRow& row) { return row["overhead_ns"] > 0.1 * row["cpu_ns"]; },
     "Recording the locks, regions and calls inside it, overhead_ns, is over a tenth of its CPU time. Use "
     "fewer inner regions, or --no-locks, or leave out --calls."},
    {"recursive", [](const ProfileRow& row) { return row["recursive"] > 0; },
     "It contains regions of its own name, whose time its totals count again at each level. Put a region "
     "around the outermost call."},
    {"off-cpu",
     [](const ProfileRow& row) {
       return row.kind != profile_kind::call && row["cpu_ns"] < 0.9 * ns_inside(row);
     },
     "For over a tenth of the time the thread was blocked or descheduled. The code's own cost is cpu_ns."},
    {"counter-overhead",
     [](const ProfileRow& row) {
       return std::ranges::any_of(row.figures, [&](const auto& figure) {
         return row[figure.first + "_bracket"] > 0.05 * figure.second;
       });
     },
     "Reading the counters makes up over 5% of a count; the _bracket columns say how much."},
    {"dropped", [](const ProfileRow& row) { return row["dropped"] > 0; },
     "A thread's buffer was full. Totals and histograms are exact, but rib export lacks samples; raise "
     "--samples."},
    {"untimed", [](const ProfileRow& row) { return row["untimed"] > 0; },
     "Some holds are missing from hold_ns: another thread released a read lock, or a thread held over 64."},
    {"unfinished", [](const ProfileRow& row) { return row["unfinished"] > 0; },
     "Some calls never returned, as when the program ends during them. They are counted but not timed."},
    {"uncounted", [](const ProfileRow& row) { return row["uncounted"] > 0; },
     "A thread's counters are unknown for part of the time, so they have no total: it ended in another "
     "thread or process than it began in, or the counters were closed or taken away."},
    {"intermittent", [](const ProfileRow& row) { return row.entries < row.run_totals.size(); },
     "Some runs lack this row, and count as zero. If threads race to take a lock first, those runs have it "
     "under another name."},
    {"not-inlined",
     [](const ProfileRow& row) {
       return row.kind == profile_kind::lock &&
              std::ranges::any_of(lock_wrappers, [&](std::string_view wrapper) {
                return row.name.find(wrapper) != std::string::npos;
              });
     },
     "Unrelated locks share this row, since all are taken inside the C++ library. To tell them apart, build "
     "with -O1 or more, and with libstdc++."},
});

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
    row.run_totals.resize(runs_.size());
    row.run_totals[run] += figure_in(entry.figures, "total_ns");
  }

  std::vector<ProfileRow> finish() {
    std::vector<ProfileRow> rows;
    rows.reserve(rows_.size());
    for (auto& [key, row] : rows_) rows.push_back(averaged(std::move(row)));
    std::ranges::stable_sort(rows, std::greater(),
                             [](const ProfileRow& row) { return std::pair(row.kind, row.total_ns.value); });
    return rows;
  }

 private:
  [[nodiscard]] ProfileRow averaged(ProfileRow row) const {
    const auto runs = static_cast<double>(runs_.size());
    split_cpu_time(row.figures, figure_in(runs_.back().figures, "kernel_tick_ns"));
    for (auto& [name, value] : row.figures) value /= name.starts_with("longest") ? 1 : runs;
    for (double& count : row.histogram) count /= runs;
    for (double& count : row.wait_histogram) count /= runs;
    row.total_ns = arithmetic_estimate(row.run_totals);
    if (row.total_ns.low < 0) row.total_ns.low = 0;
    for (const ProfileFlag& flag : profile_flags) {
      if (flag.applies(row)) row.flags.emplace_back(flag.name);
    }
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

std::string_view explain_profile_flag(std::string_view name) {
  const auto* const found = std::ranges::find(profile_flags, name, &ProfileFlag::name);
  return found != profile_flags.end() ? found->meaning : "";
}

}  // namespace rib
