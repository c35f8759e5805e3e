#include "run/estimate.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "platform/timer.hpp"
#include "run/batch.hpp"
#include "run/kept_state.hpp"

namespace rib {
namespace {

constexpr std::size_t draws = 24;
constexpr double trial_ns = 2e9;
constexpr double worker_ns = 25e6;  // starting it, and committing its unit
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

/// Real over estimated time, for the points that can be tried.
double correction(const Plan& plan, const Cpu& cpu, const MachineRecord& machine) {
  const std::map<std::size_t, double> drawn = draw_points(plan);
  if (drawn.empty()) return 1;
  const std::uint64_t all_repeats = plan.experiment.warmup + plan.experiment.repeats;
  Job job{cpu.id, measure_ticks_per_ns(), trial_ns, {}, read_cached_state(machine.name)};
  for (const auto& [position, times] : drawn) {
    JobPoint& point = job.points.emplace_back(job_point(plan, position, 0, cpu));
    point.warmup = 0;
    point.repeats =
        std::clamp<std::uint64_t>(static_cast<std::uint64_t>(10e6 / plan.points[position].repeat_ns), 1,
                                  std::min<std::uint64_t>(all_repeats, 10'000));
  }
  std::shuffle(job.points.begin(), job.points.end(),
               std::mt19937_64(plan.experiment.seed));  // it may not get to all

  StopSignals signals;
  Unit unit(std::move(job));
  unit.run({.deadline_ns = static_cast<double>(monotonic_ns()) + 3 * trial_ns}, signals);
  if (signals.received() != 0) throw std::runtime_error("stopped");

  double ratios = 0;
  double weights = 0;
  for (std::size_t i = 0; i < unit.ended(); ++i) {
    const PointOutcome& outcome = unit.buffer().outcomes()[i];
    const JobPoint& point = unit.job().points[i];
    if (outcome.state != PointOutcome::State::ok) continue;
    const auto sampling_ns = static_cast<double>(outcome.conditions.wall_ns) *
                             static_cast<double>(1 + point.counter_passes.size());
    const double setup_ns = outcome.remembered
                                ? plan.points[point.position].setup_ns
                                : std::max(static_cast<double>(outcome.total_ns) - sampling_ns, 0.0);
    const double run_ns =
        setup_ns + sampling_ns * static_cast<double>(all_repeats) / static_cast<double>(point.repeats);
    ratios += drawn.at(point.position) * run_ns / plan.run_ns(point.position);
    weights += drawn.at(point.position);
  }
  return weights > 0 ? ratios / weights : 1;
}

}  // namespace

std::vector<double> estimate_ns(const Plan& plan, const Cpu& cpu, const MachineRecord& machine) {
  const double factor = correction(plan, cpu, machine);
  const auto measured = static_cast<double>(std::ranges::count(plan.points, "", &PlannedPoint::skip_reason));
  std::vector<double> estimates(plan.points.size());
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    const PlannedPoint& point = plan.points[i];
    if (!point.skip_reason.empty()) continue;
    const double overhead_ns = worker_ns / measured + stored_sample_ns * static_cast<double>(point.samples);
    estimates[i] = plan.run_ns(i) * (point.writes_files ? 1 : factor) + overhead_ns;
  }
  return estimates;
}

}  // namespace rib
