#include "stats/flag_table.hpp"

#include <algorithm>
#include <array>

#include "base/cpu_use.hpp"
#include "base/text.hpp"

namespace rib {
namespace {

/// A slowdown below this is not worth a doubt about its cause.
constexpr double slight_slowdown = 1.1;

template <class Figure>
std::vector<double> of_each_run(const PointSummary& row, Figure figure) {
  std::vector<double> values(row.runs.size());
  std::ranges::transform(row.runs, values.begin(), figure);
  return values;
}

/// In a quarter of the runs or more.
template <bool (*happened)(const RunResult&)>
bool often(const PointSummary& row) {
  return 4 * std::ranges::count_if(row.runs, happened) >= std::ssize(row.runs);
}

bool was_disturbed(const RunResult& run) {
  const Circumstances& c = run.circumstances;
  return CpuUse{c.wall_ns, c.cpu_ns, c.preemptions, c.waits}.was_disturbed() ||
         std::ranges::count(split(run.flags, ' '), co_runner_disturbed) > 0;
}

bool took_faults(const RunResult& run) {
  return run.circumstances.page_faults >= std::max<std::int64_t>(run.samples, 4);
}

bool shared_its_cpu(const RunResult& run) {
  return 10 * run.circumstances.shared_cpu_ns > run.circumstances.wall_ns;
}

/// Each timed segment has a floor of its own.
double timer_ns(const PointSummary& row) {
  return median(of_each_run(row, [](const RunResult& run) {
    return std::max(run.floor_ns, run.step_ns) * static_cast<double>(run.segments);
  }));
}

bool is_near_floor(const PointSummary& row) {
  return std::fmin(row.ns.value, row.baseline_ns.value) < 10 * timer_ns(row);
}

bool has_interference(const PointSummary& row) { return row.interfere_ns.known(); }

bool speed_varied(const PointSummary& row) {
  std::vector<double> speeds =
      of_each_run(row, [](const RunResult& run) { return run.circumstances.nops_per_ns; });
  // The tenth and ninetieth percentiles, so that more runs do not make the flag ever more likely.
  std::ranges::sort(speeds);
  const std::size_t tail = speeds.size() / 10;
  return speeds[speeds.size() - 1 - tail] > 1.25 * speeds[tail];
}

/// It is open whether there is a slowdown. A row without one has only its time, which is too wide to use.
bool is_inconclusive(const PointSummary& row) {
  if (!row.slowdown.known()) return row.ns.high > 1.25 * row.ns.low;
  return row.slowdown.low < 1 && row.slowdown.high > slight_slowdown;
}

/// Over the measured workload's own undisturbed time, which is the baseline unless that is another workload.
double own(const PointSummary& row, const Estimate& slowdown) {
  return slowdown.value / geometric_estimate(each_run(row.runs, &RunResult::undisturbed_slowdown)).value;
}

/// Compared within each run, since both figures move with the machine.
bool idle_exceeds(const PointSummary& row) {
  const Estimate excess = geometric_estimate(
      of_each_run(row, [](const RunResult& run) { return run.idle_slowdown / run.slowdown; }));
  return own(row, row.idle_slowdown) > slight_slowdown && excess.value > 1.05 && excess.low > 1 &&
         !is_near_floor(row);
}

bool waiting_explains(const PointSummary& row) {
  return is_mostly_waiting(own(row, row.slowdown), own(row, row.idle_slowdown)) && !idle_exceeds(row);
}

/// In most runs, since an interrupt can lengthen the mean of any one.
bool is_skewed(const PointSummary& row) {
  const auto excess = [](const RunResult& run) { return run.mean_ns / (run.ns + run.step_ns); };
  return quantile(of_each_run(row, excess), 1.0 / 3) > 1.5;
}

/// The machine's own changes of speed go either way, and by no more than a factor of two. A workload that
/// changes itself does so in every run.
bool is_drifting(const PointSummary& row) {
  const auto growth = [](const RunResult& run) { return run.circumstances.growth; };
  const Estimate trend = geometric_estimate(each_run(row.runs, &RunResult::trend), 0, 0.999);
  return quantile(of_each_run(row, growth), 0.25) > 3 || trend.low > 1.05 || trend.high < 1 / 1.05;
}

/// RIB's own workloads are known to do their work, and some of them are that quick.
bool takes_few_cycles(const PointSummary& row) {
  const auto cycles = [](const RunResult& run) { return run.ns_per_op * run.circumstances.core_ghz; };
  return row.runs.front().circumstances.is_plugin != 0 && quantile(of_each_run(row, cycles), 0.25) < 2.5;
}

/// Without the waiting, which has no floor and uses no CPU.
double ns_inside(const ProfileRow& row) {
  return row[row.kind == profile_kind::lock ? "hold_ns" : "total_ns"];
}

/// What takes a std::mutex or std::shared_mutex in libstdc++ without optimisation, and in libc++.
constexpr std::array<std::string_view, 4> lock_wrappers = {" in __gthread_", " in std::__glibcxx_rwlock_",
                                                           " in std::__1::", " in libc++.so"};

constexpr auto all_flags = std::to_array<Flag>({
    {.name = flag::one_run,
     .applies = [](const PointSummary& row) { return row.runs.size() == 1; },
     .advice = "One run gives no interval. Raise --runs, or repeat rib run into the same store."},
    {.name = flag::near_floor,
     .applies = is_near_floor,
     .fits = has_interference,
     .advice = "The timer's own cost is over a tenth of the baseline, which pulls the slowdown towards 1. "
               "The time less the baseline is right. More work in a sample would warm the rest of it, so "
               "take the slowdown as a lower bound."},
    {.name = flag::near_floor,
     .advice = "The timer's own cost, which each timed segment pays, is over a tenth of the time, or its "
               "step is as coarse. Do more work between each start and stop."},
    {.name = flag::near_floor,
     .topic = Topic::watch,
     .advice = "The timer's own cost is over a tenth of the warm time, so take the slowdown as a lower "
               "bound, or watch a function that calls this one."},
    {.name = flag::disturbed,
     .applies = often<was_disturbed>,
     .advice = "Other programs took over a tenth of the CPU, or of a co-runner's, which then interfered "
               "less. Stop them, or choose another CPU with --cpu."},
    {.name = "page-faults",
     .applies = often<took_faults>,
     .advice =
         "There were more page faults than samples. Unless that is the aim, touch the memory during set-up."},
    {.name = flag::speed_varied,
     .applies = speed_varied,
     .matters = is_inconclusive,
     .advice = "The core's speed varied between runs by over 25% (frequency scaling, or a busy sibling "
               "thread). Times "
               "move with it more than slowdowns do. Use more runs, or a quieter machine."},
    {.name = flag::waiting,
     .applies = waiting_explains,
     .advice = "Just waiting as long as the interference takes causes over half of the slowdown: other load "
               "cools the caches, or the vector units sleep. Compare with the idle control, set awake = "
               "true, or use a faster trasher (more lanes)."},
    {.name = flag::idle_exceeds,
     .applies = idle_exceeds,
     .matters = [](const PointSummary& row) { return row.slowdown.value > slight_slowdown; },
     .advice = "Spinning harms this workload more than the interference does, so the idle control cannot "
               "tell how much "
               "of the slowdown is due to waiting. The slowdown itself stands."},
    {.name = flag::skewed,
     .applies = is_skewed,
     .advice =
         "Some calls take far longer than the rest, so the mean is over 1.5 times the time shown, "
         "which is a median. rib summary has mean_ns for throughput and p99_ns for latency; take enough "
         "repeats to meet the slow calls."},
    {.name = flag::drifting,
     .applies = is_drifting,
     .advice =
         "The time moved within each run, so the result depends on how many calls were made. If the code "
         "changes its own state, restore that in each call, untimed and before the interference. If not, "
         "the machine's load moved; use more runs."},
    {.name = several_cpus_flag,
     .advice = "The workload's threads work on other CPUs too, so it was given every CPU that rib may use. "
               "Interference would reach only one of them, so it has no lukewarm or cold time."},
    {.name = flag::one_process,
     .advice = "A process is slow to start, so the intervals come from stretches of one run, and leave out "
               "how much "
               "processes differ. Give --runs 8 for separate ones."},
    {.name = flag::long_runs,
     .advice =
         "Short runs gave another warm time, as they do when rare calls are costly or the time changes as "
         "the calls go on. So the figure comes from runs as long as Google Benchmark's."},
    {.name = "threads-share-cpu",
     .applies = often<shared_its_cpu>,
     .advice = "The workload's threads took turns on its one CPU. Give it more with cpus = N, or write cpus "
               "= 1 if that is meant."},
    {.name = "few-cycles",
     .applies = takes_few_cycles,
     .advice = "An operation takes only a cycle or two. If it should take longer, the optimiser has moved or "
               "removed the work: pass its input through rib::opaque and its result to rib::keep."},
    {.name = flag::failed_before,
     .advice = "An earlier attempt failed. The store's measurement table has the reason."},
    {.name = flag::cold_baseline,
     .advice = "The baseline is over twice what the same workload shows in other rows, so the interference "
               "or other "
               "load outlasted the re-warming, and the slowdown is too low. Divide the time by the lowest "
               "baseline."},
    {.name = flag::counter_overhead,
     .advice = "Reading the counters makes up over 5% of a count; the _bracket columns say how much. Do more "
               "work in a "
               "sample, or allow user-space reads (see rib doctor)."},
    {.name = flag::counters_disturb,
     .advice = "With counters the time differs by over a tenth, so the counts may not describe the time "
               "shown, which "
               "was taken without them. Do more work in a sample, or count fewer events."},
    {.name = "software-events",
     .advice =
         "The machine has no usable PMU, so the kernel's own events stood in. Calls on hardware events cost "
         "more."},
    {.name = "fixed-layout",
     .advice =
         "RIB could not move a subject's code, and where a loop happens to lie can change its time by 20% or "
         "more. "
         "Give the source instead of a binary, and do not strip it or align every function to a cache line."},
    {.name = "other-parameters",
     .advice =
         "The subjects' parameters differ, so they may do different work. To match them, declare the same "
         "parameters in each, and give them one value with --set."},
    {.name = flag::some_turns,
     .advice = "The interference takes so long that it came before only some of the program's turns, so the "
               "slowdown is less than it would be at every turn. Read lost_ns_per_turn, or set every = 1."},
    {.name = "few-turns",
     .advice = "The program ended after fewer than three interferences, which say little about the rest. "
               "Give it more work, a shorter quantum, or every = 1."},
    {.name = "long-turns",
     .advice = "The kernel let the program run for over 1.5 times its quantum, so it met fewer interferences "
               "than were asked for. The loss at each stands. Use a longer quantum, or another CPU."},
    {.name = "mostly-waits",
     .advice =
         "The program waits for over half of its time, and CPU time leaves that out. To include it, set "
         "quantum = \"whole\" and clock = \"wall\"; in rib ab, give --whole-runs."},
    {.name = flag::left_running,
     .advice =
         "The line ended before processes that it had started, and they were ended with it. Have it wait "
         "for them, or start a server in prepare."},
    {.name = flag::writes_file,
     .advice = "The program writes to the same file in every run, so its copies ran one after another, and "
               "the machine's drift widens the intervals. Have each write into its {scratch}."},
    {.name = flag::shared_file,
     .advice = "Copies of the program that ran side by side wrote to one file, so they may have spoilt each "
               "other's work. Have each write into its {scratch}, or give rib ab --whole-runs."},
    {.name = flag::footprints_differ,
     .advice = "One program uses far more memory than the other, so in lock-step they cool each other "
               "unequally, and whole runs have not confirmed the ratio within 3%. Give --whole-runs, with a "
               "longer --budget."},
    {.name = "one-block",
     .advice = "A block is as large as a file, so nothing interleaves. Use larger files or smaller blocks."},
    {.name = "no-huge-pages",
     .advice = "Huge pages were asked for and not obtained, so the time includes TLB misses. Set "
               "/sys/kernel/mm/transparent_hugepage/enabled to madvise."},
    {.name = "new-fftw-plan",
     .advice = "FFTW could not reuse its plan, so runs may have timed different code. Use a new store."},

    {.name = flag::one_run, .topic = Topic::prediction, .advice = "One run gives no interval. Raise --runs."},
    {.name = flag::near_floor,
     .topic = Topic::prediction,
     .advice = "The timer's own cost is over a tenth of the victim's time, so take the prediction as a lower "
               "bound."},
    {.name = flag::extrapolated,
     .topic = Topic::prediction,
     .advice = "The neighbour displaces or lasts more than any yardstick, so the slowdown may be "
               "higher. Raise --up-to, or measure the pair by naming the two."},
    {.name = flag::shared_file,
     .topic = Topic::prediction,
     .advice = "The two programs wrote to one file, so they may have spoilt each other's work. Have each "
               "write into its {scratch}."},
    {.name = flag::poor_fit,
     .topic = Topic::prediction,
     .advice = "The guards explain this victim's slowdowns only roughly, so the interval is wide. Use more "
               "runs, or measure the pair by naming the two."},
    {.name = flag::shared_code,
     .topic = Topic::prediction,
     .advice = "The neighbour runs much of the victim's code. That keeps it warm, which is allowed for, and "
               "may mistrain its branches, which is not. Measure the pair by naming the two."},

    {.name = "near-floor",
     .topic = Topic::profile,
     .applies_to_profile = [](const ProfileRow& row) { return row["floor_ns"] > 0.1 * ns_inside(row); },
     .advice = "The profiler's own floor, floor_ns, is over a tenth of the time inside. The count is exact; "
               "take the "
               "time as an upper bound."},
    {.name = "inner-overhead",
     .topic = Topic::profile,
     .applies_to_profile = [](const ProfileRow& row) { return row["overhead_ns"] > 0.1 * row["cpu_ns"]; },
     .advice = "Recording the locks, regions and calls inside it, overhead_ns, is over a tenth of its CPU "
               "time. Use "
               "fewer inner regions, or --no-locks, or leave out --calls."},
    {.name = "recursive",
     .topic = Topic::profile,
     .applies_to_profile = [](const ProfileRow& row) { return row["recursive"] > 0; },
     .advice =
         "It contains regions of its own name, whose time its totals count again at each level. Put a region "
         "around the outermost call."},
    {.name = "off-cpu",
     .topic = Topic::profile,
     .applies_to_profile =
         [](const ProfileRow& row) {
           return row.kind != profile_kind::call && row["cpu_ns"] < 0.9 * ns_inside(row);
         },
     .advice = "For over a tenth of the time the thread was blocked or descheduled. The code's own cost is "
               "cpu_ns."},
    {.name = "counter-overhead",
     .topic = Topic::profile,
     .applies_to_profile =
         [](const ProfileRow& row) {
           return std::ranges::any_of(row.figures, [&](const auto& figure) {
             return row[figure.first + "_bracket"] > 0.05 * figure.second;
           });
         },
     .advice = "Reading the counters makes up over 5% of a count; the _bracket columns say how much."},
    {.name = "dropped",
     .topic = Topic::profile,
     .applies_to_profile = [](const ProfileRow& row) { return row["dropped"] > 0; },
     .advice =
         "A thread's buffer was full. Totals and histograms are exact, but rib export lacks samples; raise "
         "--samples."},
    {.name = "untimed",
     .topic = Topic::profile,
     .applies_to_profile = [](const ProfileRow& row) { return row["untimed"] > 0; },
     .advice = "Some holds are missing from hold_ns: another thread released a read lock, or a thread held "
               "over 64."},
    {.name = "unfinished",
     .topic = Topic::profile,
     .applies_to_profile = [](const ProfileRow& row) { return row["unfinished"] > 0; },
     .advice =
         "Some calls never returned, as when the program ends during them. They are counted but not timed."},
    {.name = "uncounted",
     .topic = Topic::profile,
     .applies_to_profile = [](const ProfileRow& row) { return row["uncounted"] > 0; },
     .advice =
         "A thread's counters are unknown for part of the time, so they have no total: it ended in another "
         "thread or process than it began in, or the counters were closed or taken away."},
    {.name = "intermittent",
     .topic = Topic::profile,
     .applies_to_profile = [](const ProfileRow& row) { return row.entries < row.total.runs.size(); },
     .advice = "Some runs lack this row, and count as zero. If threads race to take a lock first, those runs "
               "have it "
               "under another name."},
    {.name = "not-inlined",
     .topic = Topic::profile,
     .applies_to_profile =
         [](const ProfileRow& row) {
           return row.kind == profile_kind::lock &&
                  std::ranges::any_of(lock_wrappers, [&](std::string_view wrapper) {
                    return row.name.find(wrapper) != std::string::npos;
                  });
         },
     .advice = "Unrelated locks share this row, since all are taken inside the C++ library. To tell them "
               "apart, build "
               "with -O1 or more, and with libstdc++."},
});

}  // namespace

bool is_mostly_waiting(double slowdown, double idle_slowdown) {
  return slowdown > slight_slowdown && idle_slowdown - 1 > (slowdown - 1) / 2;
}

std::span<const Flag> flag_table() { return all_flags; }

}  // namespace rib
