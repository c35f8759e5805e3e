#include "analysis/flags.hpp"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <utility>

#include "base/text.hpp"

namespace rib {
namespace {

const std::initializer_list<std::pair<std::string_view, std::string_view>> explanations = {
    {flag::one_run, "One run gives no interval. Run again into the same store, or raise --runs."},
    {flag::near_floor,
     "The timer's own cost is over a tenth of the time, or its step is as coarse, which pulls a slowdown "
     "towards 1. Do more work in a sample."},
    {flag::disturbed,
     "Other programs took over a tenth of the CPU. Stop them, or choose another CPU with --cpu."},
    {flag::page_faults,
     "There were more page faults than samples. Unless that is the aim, touch the memory during set-up."},
    {flag::speed_varied,
     "The core's speed varied between runs by over 25% (frequency scaling, or a busy sibling thread). Times "
     "move with it more than slowdowns do. Use more runs, or a quieter machine."},
    {flag::waiting,
     "Just waiting as long as the interference takes causes over half of the slowdown: other load cools the "
     "caches, or the core throttles what is unused. Compare with the idle control, or use a faster trasher "
     "(more lanes)."},
    {flag::idle_exceeds,
     "Spinning harms this workload more than the interference does, so the idle control cannot tell how much "
     "of the slowdown is due to waiting. The slowdown itself stands."},
    {flag::failed_before, "An earlier attempt failed. The store's measurement table has the reason."},
    {flag::cold_baseline,
     "The baseline is over twice what the same workload shows in other rows, so the interference or other "
     "load outlasted the re-warming, and the slowdown is too low. Divide the time by the lowest baseline."},
    {flag::counter_overhead,
     "Reading the counters makes up over 5% of a count; the _bracket columns say how much. Do more work in a "
     "sample, or allow user-space reads (see rib doctor)."},
    {flag::counters_disturb,
     "With counters the time differs by over a tenth, so the counts may not describe the time shown, which "
     "was taken without them. Do more work in a sample, or count fewer events."},
    {"software-events",
     "The machine has no usable PMU, so the kernel's own events stood in. Calls on hardware events cost "
     "more."},
    {"one-block",
     "A block is as large as a file, so nothing interleaves. Use larger files or smaller blocks."},
    {"no-huge-pages",
     "Huge pages were asked for and not obtained, so the time includes TLB misses. Set "
     "/sys/kernel/mm/transparent_hugepage/enabled to madvise."},
    {"new-fftw-plan",
     "FFTW could not reuse its plan, so runs may have timed different code. Use a new store."},
};

/// A workload that sleeps is off the CPU by its own choice.
bool was_disturbed(const RunResult& run) {
  const Conditions& c = run.conditions;
  return c.preemptions > c.waits && static_cast<double>(c.cpu_ns) < 0.9 * static_cast<double>(c.wall_ns);
}

bool took_faults(const RunResult& run) {
  return run.conditions.page_faults >= std::max<std::int64_t>(run.samples, 4);
}

bool is_near_floor(const PointSummary& row) {
  const double floor = median(each_run(row.runs, &RunResult::floor_ns));
  const double step = median(each_run(row.runs, &RunResult::step_ns));
  return std::fmin(row.ns.value, row.baseline_ns.value) < 10 * std::max(floor, step);
}

bool speed_varied(const PointSummary& row) {
  std::vector<double> speeds(row.runs.size());
  std::ranges::transform(row.runs, speeds.begin(),
                         [](const RunResult& run) { return run.conditions.nops_per_ns; });
  // The tenth and ninetieth percentiles, so that more runs do not make the flag ever more likely.
  std::ranges::sort(speeds);
  const std::size_t tail = speeds.size() / 10;
  return speeds[speeds.size() - 1 - tail] > 1.25 * speeds[tail];
}

/// Compared within each run, since both figures move with the machine.
bool idle_exceeds(const PointSummary& row) {
  std::vector<double> ratios(row.runs.size());
  std::ranges::transform(row.runs, ratios.begin(),
                         [](const RunResult& run) { return run.idle_slowdown / run.slowdown; });
  const Estimate excess = geometric_estimate(ratios);
  return row.idle_slowdown.value > 1.1 && excess.value > 1.05 && excess.low > 1 && !is_near_floor(row);
}

bool is_mostly_waiting(const PointSummary& row) {
  return row.slowdown.value > 1.1 && row.idle_slowdown.value - 1 > (row.slowdown.value - 1) / 2;
}

}  // namespace

std::vector<std::string> flags_of(const PointSummary& row) {
  std::vector<std::string> flags;
  if (row.runs.empty()) return flags;
  const auto add = [&](bool applies, std::string_view name) {
    if (applies && std::ranges::count(flags, name) == 0) flags.emplace_back(name);
  };
  const auto often = [&](auto happened) {
    return 4 * std::ranges::count_if(row.runs, happened) >= std::ssize(row.runs);
  };
  add(row.runs.size() == 1, flag::one_run);
  add(is_near_floor(row), flag::near_floor);
  add(often(was_disturbed), flag::disturbed);
  add(often(took_faults), flag::page_faults);
  add(speed_varied(row), flag::speed_varied);
  const bool exceeds = idle_exceeds(row);
  add(!exceeds && is_mostly_waiting(row), flag::waiting);
  add(exceeds, flag::idle_exceeds);
  for (const RunResult& run : row.runs) {
    for (const std::string& name : split(run.flags, ' ')) add(true, name);
  }
  return flags;
}

void flag_cold_baselines(ExperimentSummary& summary) {
  const auto subject_of = [&](const PointSummary& row) {
    std::vector<Cell> subject = {row.phase};
    for (std::size_t c = 0; c < row.parameters.size(); ++c) {
      if (!summary.experiment.parameters[c].name.starts_with("interfere"))
        subject.push_back(row.parameters[c]);
    }
    return subject;
  };
  std::map<std::vector<Cell>, double> lowest_ns;
  for (const PointSummary& row : summary.rows) {
    double& lowest = lowest_ns.try_emplace(subject_of(row), unknown).first->second;
    if (!row.runs.empty() && !is_near_floor(row)) lowest = std::fmin(lowest, row.baseline_ns.value);
  }
  // A busy sibling thread alone can nearly double a time.
  for (PointSummary& row : summary.rows) {
    if (row.baseline_ns.value > 2 * lowest_ns.at(subject_of(row)))
      row.flags.emplace_back(flag::cold_baseline);
  }
}

std::string_view explain_flag(std::string_view name) {
  for (const auto& [known, explanation] : explanations) {
    if (known == name) return explanation;
  }
  return "The workload gave this warning; see its documentation.";
}

}  // namespace rib
