// How the lab meets the goals of a study: the size of runs, their order, the looks and the budget.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "platform/timer.hpp"
#include "stats/looks.hpp"
#include "study/lab.hpp"

namespace rib {
namespace {

/// Runs are sized anew if they could hold so many times their samples.
constexpr std::uint64_t undersized = 3;
/// A short budget is no reason to call a slow set-up a hang.
constexpr double least_overtime_ns = 10e9;

}  // namespace

// A run that the study knows nothing of samples for about as long as its processes take to start.
double Lab::Asked::run_ns() const {
  if (!size) return 0;
  return (goal.costs ? goal.costs->setup_ns : goal.limits.sampling_ns) +
         static_cast<double>(size->repeats + goal.warmup) * size->repeat_ns;
}

std::uint64_t Lab::runs_wanted(const Asked& asked) const {
  if (!asked.size) return asked.uncounted;
  if (asked.is_one_process) return 1;
  return asked.uncounted + asked.goal.runs.value_or(runs(runs_at_look(asked.look)));
}

double Lab::share_of_error(Handle point) const {
  const Asked& asked = points_.at(point);
  const bool looks_once = asked.goal.runs || options_.runs || asked.is_one_process;
  return looks_once ? 1 : share_of_look(asked.runs() - std::min(asked.uncounted, asked.runs()));
}

bool Lab::has_time_for(double ns) const { return !batch_ || batch_->left_ns() > ns; }

void Lab::resize(Asked& asked, const RunSize& size) const {
  asked.size = size;
  asked.sized_at = asked.runs();
  asked.point.repeats = options_.repeats.value_or(size.repeats);
  if (asked.point.protocol) asked.point.protocol->block = size.block;
}

void Lab::size_first(Asked& asked) const {
  const Goal& goal = asked.goal;
  const Protocol followed = protocol_of(asked.point);
  asked.point.repeats = goal.limits.fewest_repeats;
  if (goal.limits.most_samples > 0 && !goal.costs) {
    asked.uncounted = 1;
    if (options_.repeats) asked.point.repeats = options_.repeats;
    return;
  }
  resize(asked,
         size_for(goal.limits, goal.costs.value_or(Costs()), followed.arms.size(), followed.orders.size()));
  if (!goal.may_use_one_process || !goal.costs) return;

  // A slow trace or set-up is paid only once if paying it for each run of the first look would take too long.
  const std::uint64_t first_look = runs_at_look(0);
  const double least_ns = static_cast<double>(goal.limits.fewest_repeats) * asked.size->repeat_ns;
  const bool is_slow_to_start = goal.costs->setup_ns > least_ns;
  const double allowed_ns = is_slow_to_start ? std::min(1.5 * goal.patience_ns, goal.most_ns) : goal.most_ns;
  const bool is_too_slow = static_cast<double>(first_look) * (goal.costs->setup_ns + least_ns) > allowed_ns;
  if (options_.runs ? *options_.runs > 1 : !is_too_slow) return;
  asked.is_one_process = true;
  for (const std::uint64_t stretches : {first_look, first_look / 2}) {
    resize(asked, {1, stretches * goal.limits.fewest_repeats, asked.size->repeat_ns});
    if (asked.run_ns() <= goal.most_ns) return;
  }
  asked.is_open = options_.runs.has_value();
}

// A disturbed first run makes calls seem long, and the runs after it would be too short to hold a rare slow
// call. So the quickest run is asked again at each look.
bool Lab::size_by_runs(Asked& asked) const {
  const std::vector<RunResult>& all = asked.rows.front().runs;
  const auto sample_ns = [](const RunResult& run) {
    return static_cast<double>(run.circumstances.wall_ns) / static_cast<double>(run.samples);
  };
  const RunResult& quickest = *std::ranges::min_element(
      std::span(all).subspan(std::min(asked.sized_at, all.size() - 1)), {}, sample_ns);
  const Protocol& followed = *asked.point.protocol;
  Costs costs{.block = static_cast<double>(followed.block)};
  costs.repeat_ns = sample_ns(quickest) * costs.block;
  // A call may take far longer than the part of it that is timed.
  costs.call_ns = std::max({quickest.ns, quickest.baseline_ns, 1.0,
                            costs.repeat_ns / static_cast<double>(followed.arms.size()) /
                                (static_cast<double>(quickest.circumstances.rewarm_calls) + costs.block)});
  const RunSize size = size_for(asked.goal.limits, costs, followed.arms.size(), followed.orders.size());
  if (asked.size && size.block * size.repeats < undersized * asked.size->block * asked.size->repeats)
    return false;
  resize(asked, size);
  return true;
}

// A cold run may cost ten warm ones. The intervals are narrowest for the time spent when each point's runs go
// as one over the root of their cost. Points with a fixed number of runs go first.
std::vector<Lab::Handle> Lab::next_points() const {
  const auto claim = [&](Handle point) {
    const Asked& asked = points_[point];
    return asked.goal.runs || !asked.size
               ? 0
               : static_cast<double>(runs_wanted(asked)) * std::sqrt(asked.run_ns());
  };
  std::vector<Handle> open;
  for (Handle point = 0; point < points_.size(); ++point) {
    if (points_[point].is_open) open.push_back(point);
  }
  if (open.empty()) return open;
  const double least = claim(std::ranges::min(open, {}, claim));
  std::erase_if(open, [&](Handle point) { return claim(point) > 2 * least; });
  return open;
}

void Lab::review(Handle point) {
  Asked& asked = points_[point];
  if (!asked.is_open) return;
  const bool is_well = failure(point).kind == Failure::Kind::none;
  if (is_well && !asked.size) {
    size_by_runs(asked);
    return;
  }
  const bool looks_again = is_well && !asked.goal.runs && !options_.runs && !asked.is_one_process;
  // The study may open it again by `want`, or close it for good.
  asked.is_open = looks_again || (is_well && asked.runs() < runs_wanted(asked) && has_time_for(0));
  const bool is_known = !asked.goal.look || asked.goal.look();
  if (!looks_again || !asked.is_open) return;
  const bool is_resized = asked.uncounted > 0 && size_by_runs(asked);
  ++asked.look;
  const double end_ns =
      asked.spent_ns * static_cast<double>(runs_wanted(asked)) / static_cast<double>(asked.runs());
  const Goal& goal = asked.goal;
  const double patience_ns = goal.patience_ns * (goal.says_something && !goal.says_something() ? 3 : 1);
  asked.is_open = (!is_known || is_resized) && end_ns <= std::min(patience_ns, goal.most_ns);
}

void Lab::measure() {
  if (options_.is_dry_run) throw DryRun();
  for (auto next = next_points(); !next.empty() && has_time_for(0); next = next_points()) {
    take_runs(next);
    for (const Handle point : next) review(point);
  }
}

void Lab::take_runs(std::span<const Handle> points) {
  const Agenda planned = agenda();
  Runs wanted = rib::first_runs(planned.plans, std::vector<std::uint64_t>(groups_.size(), 0));
  std::vector<bool> is_touched(groups_.size());
  for (const Handle point : points) {
    const Asked& asked = points_[point];
    is_touched[asked.experiment] = true;
    if (planned.plans[asked.experiment].points[asked.position].skip_reason.empty())
      wanted[asked.experiment][asked.position].end = runs_wanted(asked);
  }
  if (!batch_) {
    BatchOptions batch = options_.request.batch;
    if (!options_.has_temporary_store)
      fmt::print(stderr, "Measuring on CPU {} into {}\n", batch.cpu.id, one_line(batch.store.native()));
    batch.budget_ns = options_.budget_ns;
    batch.overtime_ns = std::max(options_.budget_ns, least_overtime_ns);
    batch_.emplace(batch);
  }
  const std::int64_t start_ns = monotonic_ns();
  const double left_ns = batch_->left_ns();
  const bool is_spared = options_.spares_long_runs && std::ranges::any_of(points, [&](Handle point) {
                           return points_[point].runs() == 0 && protocol_of(points_[point].point).is_long;
                         });
  if (is_spared) batch_->allow(left_ns + 2 * options_.budget_ns);
  const std::vector<Store::Ids> ids = batch_->measure(planned, std::move(wanted));
  if (is_spared) batch_->allow(std::min(left_ns, batch_->left_ns()));
  for (const Handle point : points)
    points_[point].spent_ns +=
        static_cast<double>(monotonic_ns() - start_ns) / static_cast<double>(points.size());
  for (std::size_t e = 0; e < groups_.size(); ++e) {
    if (is_touched[e]) read_results(groups_[e], planned.records[e], ids[e]);
  }
  batch_->throw_if_stopped();
}

Runs Lab::first_runs(const Agenda& planned) const {
  Runs wanted = rib::first_runs(planned.plans, std::vector<std::uint64_t>(groups_.size(), 1));
  for (const Asked& asked : points_)
    wanted[asked.experiment][asked.position].end *=
        asked.uncounted + asked.goal.runs.value_or(runs(runs_at_look(0)));
  return wanted;
}

}  // namespace rib
