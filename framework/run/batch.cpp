#include "run/batch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/scratch.hpp"
#include "platform/affinity.hpp"
#include "platform/layout_pool.hpp"
#include "platform/memory.hpp"
#include "platform/scheduling.hpp"
#include "platform/timer.hpp"
#include "run/describe.hpp"
#include "run/kept_state.hpp"

namespace rib {
namespace {

/// An experiment gives way to the next after this long.
constexpr double longest_turn_ns = 30e9;
/// Finished runs wait in memory for so many times as long as a commit takes, since most runs are quicker than
/// one. The limits bound what a power cut can take.
constexpr double waits_for_a_commit = 20;
constexpr double longest_unsaved_ns = 5e9;
constexpr std::size_t most_unsaved_bytes = 32 * MiB;

double now_ns() { return static_cast<double>(monotonic_ns()); }

/// A plug-in or a neighbouring program that hangs must not hold up a batch for ever. Built-ins get no limit,
/// since FFTW may plan for long.
double stall_limit_ns(const PlannedPoint& planned, const Job& job, double most_ns) {
  const auto is_users = [](const Stage& stage) {
    return !stage.type->plugin.empty() || (is_command(*stage.type) && stage.interferes());
  };
  if (std::ranges::none_of(job.stages, is_users)) return never_ns;
  return std::max(std::min(hang_limit_ns(), most_ns), 100 * (planned.setup_ns + planned.repeat_ns));
}

/// A program's keeper ends it first, since it can tell what the program said.
void leave_limits_to_keepers(Job& job, WorkerLimits& limits, double most_ns) {
  constexpr double grace_ns = 2e9;
  job.patience = {.timeout_ns = limits.timeout_ns};
  if (limits.timeout_ns == never_ns) job.patience.hang_ns = std::min(hang_limit_ns(), most_ns);
  limits.timeout_ns += grace_ns;
}

/// The pool leaves room for the hungriest point.
std::uint64_t pool_bytes(const Agenda& agenda) {
  std::uint64_t needed = 0;
  for (const Plan& plan : agenda.plans) {
    for (const PlannedPoint& point : plan.points) needed = std::max(needed, point.memory_bytes);
  }
  const std::uint64_t available = available_memory_bytes();
  return std::min((available - std::min(needed, available)) / 4, 2 * GiB);
}

Store::Ids enter_into(Store& store, const Plan& plan, const ExperimentRecord& record) {
  return store.add_experiment(record, plan.points.size(),
                              [&](std::size_t position) { return describe_point(plan, record, position); });
}

}  // namespace

Batch::Batch(BatchOptions options)
    : options_(std::move(options)), store_(open_store()), lock_(options_.store) {
  if (!lock_.try_to_take())
    say(fmt::format("Waiting for another rib that measures into {}", options_.store.native()));
  // A batch's budget says when it must be over, as for the end of a night. A study's says how long to
  // measure.
  if (!options_.overtime_ns) deadline_ns_ = now_ns() + options_.budget_ns;
  for (; !lock_.try_to_take(); signals_.wait(200e6)) {
    if (must_stop()) throw std::runtime_error("stopped while another command was measuring into this store");
  }
  deadline_ns_ = std::min(deadline_ns_, now_ns() + options_.budget_ns);
  Scratch::clear_abandoned(options_.scratch);
  if (!options_.resume) earlier_measurement_ = store_.last_measurement();
  ticks_per_ns_ = measure_ticks_per_ns();
  step_ticks_ = measure_step_ticks();
}

Store Batch::open_store() {
  return Store::open_or_create(options_.store, [this] { return must_stop(); });
}

bool Batch::must_stop() { return signals_.received() != 0 || now_ns() >= deadline_ns_; }

std::vector<Store::Ids> Batch::measure(const Agenda& agenda, Runs wanted) {
  enter(agenda);
  Schedule schedule;
  planned_ns_ = 0;
  Runs missing = missing_runs(std::move(wanted));
  for (std::size_t e = 0; e < agenda.plans.size(); ++e) {
    for (std::size_t i = 0; i < missing[e].size(); ++i)
      planned_ns_ += agenda.plans[e].run_ns(i) * static_cast<double>(missing[e][i].end - missing[e][i].begin);
    schedule.add(std::move(missing[e]), agenda.plans[e].experiment.seed);
  }
  try {
    follow(agenda, schedule);
  } catch (...) {
    save(agenda);
    throw;
  }
  save(agenda);
  progress_.clear();
  return ids_;
}

void Batch::throw_if_stopped() {
  if (signals_.received() != 0) throw Stopped{signals_.received()};
}

void Batch::allow(double ns) { deadline_ns_ = now_ns() + ns; }

double Batch::left_ns() const { return deadline_ns_ - now_ns(); }

const RunNotes& Batch::notes(std::int64_t point) const {
  static const RunNotes none;
  return notes_.contains(point) ? notes_.at(point) : none;
}

void Batch::enter(const Agenda& agenda) {
  const std::vector<ExperimentRecord> earlier = store_.experiments();
  ids_.clear();
  for (std::size_t e = 0; e < agenda.plans.size(); ++e) {
    const ExperimentRecord& record = agenda.records[e];
    ids_.push_back(enter_into(store_, agenda.plans[e], record));
    if (std::ranges::count(earlier, record.name, &ExperimentRecord::name) > 0 &&
        std::ranges::count(earlier, ids_[e].experiment, &ExperimentRecord::id) == 0) {
      say(fmt::format(
          "The store has {} with other settings, code or machine; this is kept apart as variant {} on {}",
          record.name, record.variant, record.machine.name));
    }
  }
  if (layout_pool_.get() >= 0) return;
  layout_pool_ = LayoutPool::create(pool_bytes(agenda));
  const std::string& machine = agenda.records.front().machine.name;
  state_ = options_.state;
  state_.merge(store_.state(machine));
  state_.merge(read_cached_state(machine));
  unsaved_state_ = state_;
}

Runs Batch::missing_runs(Runs wanted) {
  for (std::size_t e = 0; e < wanted.size(); ++e) {
    const std::vector<std::uint64_t> all = store_.finished_runs(ids_[e].points);
    const std::vector<std::uint64_t> own = store_.finished_runs(ids_[e].points, earlier_measurement_);
    // Runs are numbered on from earlier commands', so that each has a seed of its own.
    for (std::size_t i = 0; i < all.size(); ++i) {
      RunRange& range = wanted[e][i];
      range.end += earlier_runs_[ids_[e].points[i]] = all[i] - own[i];
      range.begin =
          given_up_.contains(ids_[e].points[i]) ? range.end : std::min(range.begin + all[i], range.end);
    }
  }
  return wanted;
}

void Batch::follow(const Agenda& agenda, Schedule& schedule) {
  // The supervisor keeps off the measuring core, if there is another.
  std::optional<VisitToCpu> aside;
  if (!options_.cpu.elsewhere.empty()) {
    aside.emplace(options_.cpu.elsewhere.front());
    pin_to(options_.cpu.elsewhere);
  }
  for (auto turn = schedule.next(); turn; turn = schedule.next()) {
    if (must_stop()) {
      if (options_.overtime_ns) return;
      say(fmt::format("{}. What was finished is stored; --resume adds the rest.",
                      signals_.received() != 0 ? "Stopped" : "The budget is spent"));
      return;
    }
    take_turn(agenda, *turn, schedule);
  }
}

void Batch::take_turn(const Agenda& agenda, Schedule::Turn turn, Schedule& schedule) {
  const std::size_t e = turn.experiment;
  const Plan& plan = agenda.plans[e];
  // Short enough for every experiment to get several turns within the budget.
  const double share_ns = (deadline_ns_ - now_ns()) / (4 * static_cast<double>(agenda.plans.size()));
  const double end_ns = now_ns() + std::min(longest_turn_ns, share_ns);
  for (std::size_t points = turn.points->size(); points > 0; --points) {
    const std::size_t position = turn.points->front();
    std::optional<FinishedRun> run = take_run(agenda, e, position, turn.run);
    if (!run) return;

    const MeasurementRecord& record = run->measurement.record;
    const bool well = record.status == status::ok;
    const RunRange& left = schedule.left(e)[position];
    done_ns_ += plan.run_ns(position);
    planned_ns_ -= plan.run_ns(position) * static_cast<double>(well ? 1 : left.end - left.begin);
    if (!well) given_up_.insert(ids_[e].points[position]);
    notes_[ids_[e].points[position]].add(std::exchange(run->notes, {}));
    schedule.advance(e, well);
    if (record.status == status::failed) {
      ++failures_;
      say(fmt::format("rib: point {} of {} failed: {}", position + 1, plan.experiment.name, record.reason));
    }
    if (const std::string warning = run->buffer.outcome().warning.get();
        well && !warning.empty() && warnings_.insert(warning).second)
      say("rib: warning: " + warning);
    for (const auto& [key, value] : run->remembered) state_[key] = unsaved_state_[key] = value;
    add_to_cached_state(agenda.records[e].machine.name, run->remembered);
    unsaved_.push_back({e, position, std::move(*run)});
    if (now_ns() > end_ns || must_stop()) return;
  }
}

std::optional<FinishedRun> Batch::take_run(const Agenda& agenda, std::size_t experiment, std::size_t position,
                                           std::uint64_t run) {
  const Plan& plan = agenda.plans[experiment];
  const PlannedPoint& planned = plan.points[position];
  std::size_t unsaved_bytes = 0;
  for (const Unsaved& one : unsaved_) unsaved_bytes += one.run.buffer.samples().size_bytes();
  if (now_ns() + plan.run_ns(position) >= next_save_ns_ || unsaved_bytes > most_unsaved_bytes ||
      planned.writes_files)
    save(agenda);

  Job job = job_of(plan, position, run, run - earlier_runs_[ids_[experiment].points[position]], options_.cpu);
  job.ticks_per_ns = ticks_per_ns_;
  job.step_ticks = step_ticks_;
  job.state = state_;
  job.layout_pool = layout_pool_.get();
  std::optional<Scratch> scratch;
  if (planned.disk_bytes > 0) job.scratch = scratch.emplace(options_.scratch).path();

  const std::string label = fmt::format("{}, run {}", plan.experiment.name, run + 1);
  progress_.show(done_ns_, planned_ns_, deadline_ns_, label);
  WorkerLimits limits{.timeout_ns = options_.timeout_ns};
  if (!options_.overtime_ns) limits.deadline_ns = deadline_ns_;
  if (options_.timeout_ns == never_ns)
    limits.stall_ns = stall_limit_ns(planned, job, options_.overtime_ns.value_or(never_ns));
  if (job.measures_programs()) leave_limits_to_keepers(job, limits, options_.overtime_ns.value_or(never_ns));
  // Without a core of its own, the supervisor draws only between workers.
  const bool draws = progress_.visible() && !options_.cpu.elsewhere.empty();
  if (draws || !unsaved_.empty()) limits.tick_ns = draws ? 500e6 : longest_unsaved_ns;
  limits.on_tick = [&, overdue_ns = now_ns() + longest_unsaved_ns] {
    if (draws) progress_.show(done_ns_, planned_ns_, deadline_ns_, label);
    if (now_ns() >= overdue_ns) save(agenda);  // it runs far longer than planned, and may never end
  };

  WorkerRecord worker = describe_worker(options_.cpu, ticks_per_ns_);
  require_unchanged(plan);
  std::optional<FinishedRun> finished = run_worker(job, limits, signals_);
  require_unchanged(plan);
  if (!finished) return std::nullopt;
  worker.step_ticks = step_ticks_;
  worker.floor_ticks = finished->buffer.outcome().floor_ticks;
  finished->measurement.record.worker = std::move(worker);
  return finished;
}

void Batch::save(const Agenda& agenda) {
  if (unsaved_.empty()) return;
  const std::vector<Unsaved> runs = std::exchange(unsaved_, {});
  const auto add_to = [&](Store& store, const std::vector<Store::Ids>& ids, std::span<const Unsaved> some) {
    std::vector<NewMeasurement> measurements;
    measurements.reserve(some.size());
    for (const Unsaved& one : some)
      measurements.emplace_back(one.run.measurement).point = ids[one.experiment].points[one.position];
    store.add_measurements(measurements, agenda.records.front().machine, unsaved_state_);
  };
  const double start_ns = now_ns();
  try {
    add_to(store_, ids_, runs);
  } catch (const StoreBusy&) {
    Store::keep_beside(options_.store, [&](Store& beside) {
      std::vector<Store::Ids> ids;
      for (std::size_t e = 0; e < agenda.plans.size(); ++e)
        ids.push_back(enter_into(beside, agenda.plans[e], agenda.records[e]));
      add_to(beside, ids, runs);
    });
    throw;
  } catch (const std::runtime_error&) {
    // A disk that has no room for them all may have room for some.
    for (const Unsaved& one : runs) add_to(store_, ids_, {&one, 1});
  }
  unsaved_state_.clear();
  next_save_ns_ = now_ns() + std::min(waits_for_a_commit * (now_ns() - start_ns), longest_unsaved_ns);
}

std::vector<std::vector<std::uint64_t>> runs_to_take(const Agenda& agenda, const Runs& wanted,
                                                     const BatchOptions& options) {
  const std::optional<Store> store = options.resume ? Store::open_if_any(options.store) : std::nullopt;
  const std::vector<ExperimentRecord> stored = store ? store->experiments() : std::vector<ExperimentRecord>();
  const auto identity = [](const ExperimentRecord& one) {
    return std::tie(one.machine.name, one.name, one.variant);
  };
  std::vector<std::vector<std::uint64_t>> counts(wanted.size());
  for (std::size_t e = 0; e < wanted.size(); ++e) {
    std::map<std::string, std::uint64_t> finished;  // by key
    if (const auto same = std::ranges::find(stored, identity(agenda.records[e]), identity);
        same != stored.end()) {
      for (const PointRecord& point : store->points(*same))
        finished[point.key] = store->finished_runs({&point.id, 1}).front();
    }
    for (std::size_t i = 0; i < wanted[e].size(); ++i) {
      const std::uint64_t have =
          finished.empty() ? 0 : finished[key_of(agenda.plans[e].experiment.sweep.at(i))];
      counts[e].push_back(wanted[e][i].end - std::min(wanted[e][i].begin + have, wanted[e][i].end));
    }
  }
  return counts;
}

}  // namespace rib
