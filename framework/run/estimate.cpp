#include "run/estimate.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <random>

#include "base/quantile.hpp"
#include "platform/timer.hpp"
#include "run/batch.hpp"
#include "run/kept_state.hpp"

namespace rib {
namespace {

constexpr std::size_t draws = 24;
constexpr double trial_ns = 2e9;
constexpr double all_trials_ns = 6e9;
constexpr double stored_sample_ns = 600;

bool can_try(const PlannedPoint& point) {
  return point.skip_reason.empty() && !point.writes_files && point.setup_ns + point.repeat_ns < trial_ns;
}

/// Points at even steps through the estimated time, so that those which matter most are tried most surely.
/// With each, how often it was drawn.
std::map<std::size_t, double> draw_points(const Plan& plan) {
  double total_ns = 0;
  for (std::size_t i = 0; i < plan.points.size(); ++i)
    total_ns += can_try(plan.points[i]) ? plan.run_ns(i) : 0;
  std::map<std::size_t, double> drawn;
  const double step_ns = total_ns / draws;
  double ahead_ns = step_ns / 2;
  for (std::size_t i = 0; i < plan.points.size(); ++i) {
    if (!can_try(plan.points[i])) continue;
    for (ahead_ns -= plan.run_ns(i); ahead_ns < 0; ahead_ns += step_ns) ++drawn[i];
  }
  return drawn;
}

struct Timer {
  double ticks_per_ns = measure_ticks_per_ns();
  double step_ticks = measure_step_ticks();
};

/// Real over estimated time, for the points that can be tried in about `allowed_ns`. Empty if none was.
std::optional<double> correction(const Plan& plan, const Cpu& cpu, const MachineRecord& machine,
                                 const Timer& timer, double allowed_ns) {
  const std::map<std::size_t, double> drawn = draw_points(plan);
  const std::uint64_t all_repeats = plan.experiment.warmup + plan.experiment.repeats;
  std::vector<std::pair<std::size_t, double>> order(drawn.begin(), drawn.end());
  std::shuffle(order.begin(), order.end(), std::mt19937_64(plan.experiment.seed));  // it may not get to all
  const double end_ns = static_cast<double>(monotonic_ns()) + allowed_ns;
  StopSignals signals;
  double ratios = 0;
  double weights = 0;
  for (const auto& [position, times] : order) {
    const PlannedPoint& planned = plan.points[position];
    Job job = job_of(plan, position, 0, 0, cpu);
    job.ticks_per_ns = timer.ticks_per_ns;
    job.step_ticks = timer.step_ticks;
    job.state = read_cached_state(machine.name);
    job.warmup = 0;
    job.repeats = std::clamp<std::uint64_t>(static_cast<std::uint64_t>(10e6 / planned.repeat_ns), 1,
                                            std::min<std::uint64_t>(all_repeats, 10'000));
    const auto start_ns = static_cast<double>(monotonic_ns());
    if (start_ns > end_ns && position != order.front().first) break;
    const std::optional<FinishedRun> run = run_worker(job, {.deadline_ns = end_ns + trial_ns}, signals);
    const double total_ns = static_cast<double>(monotonic_ns()) - start_ns;
    if (signals.received() != 0) throw Stopped{signals.received()};
    if (!run || run->measurement.record.status != status::ok) continue;
    add_to_cached_state(machine.name, run->remembered);
    const double sampling_ns = static_cast<double>(run->measurement.record.circumstances.wall_ns) *
                               static_cast<double>(1 + job.counter_passes.size());
    // A set-up that kept something, such as FFTW's plan, is not repeated by later runs.
    const double setup_ns =
        !run->remembered.empty() ? planned.setup_ns : std::max(total_ns - sampling_ns, 0.0);
    const double run_ns =
        setup_ns + sampling_ns * static_cast<double>(all_repeats) / static_cast<double>(job.repeats);
    ratios += times * run_ns / plan.run_ns(position);
    weights += times;
  }
  return weights > 0 ? std::optional(ratios / weights) : std::nullopt;
}

}  // namespace

std::vector<std::vector<double>> estimate_ns(std::span<const Plan> plans, const Cpu& cpu,
                                             const MachineRecord& machine) {
  std::vector<std::size_t> order(plans.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937_64(plans.size()));
  const Timer timer;
  const double end_ns = static_cast<double>(monotonic_ns()) + all_trials_ns;
  const double share_ns = std::min(trial_ns, all_trials_ns / static_cast<double>(plans.size()));
  std::vector<std::optional<double>> factors(plans.size());
  std::vector<double> known;
  for (const std::size_t e : order) {
    if (static_cast<double>(monotonic_ns()) > end_ns) break;
    factors[e] = correction(plans[e], cpu, machine, timer, share_ns);
    if (factors[e]) known.push_back(*factors[e]);
  }
  const double usual = known.empty() ? 1 : median(known);
  std::vector<std::vector<double>> estimates(plans.size());
  for (std::size_t e = 0; e < plans.size(); ++e) {
    for (std::size_t i = 0; i < plans[e].points.size(); ++i) {
      const PlannedPoint& point = plans[e].points[i];
      const double factor = can_try(point)       ? factors[e].value_or(usual)
                            : point.writes_files ? 1
                                                 : factors[e].value_or(1);
      estimates[e].push_back(point.skip_reason.empty()
                                 ? plans[e].run_ns(i) * factor +
                                       stored_sample_ns * static_cast<double>(point.samples)
                                 : 0);
    }
  }
  return estimates;
}

}  // namespace rib
