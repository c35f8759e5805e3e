#include "run/worker.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <deque>

#include "base/child.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "build/launch.hpp"
#include "plan/secrets.hpp"
#include "platform/affinity.hpp"
#include "platform/timer.hpp"
#include "runtime/notes.hpp"
#include "runtime/task.hpp"

namespace rib {
namespace {

void start_worker(std::deque<Child>& processes, const Job& job, std::span<const int> files,
                  Outcome& outcome) {
  const WorkloadType* const host = host_of(job.stages, job.protocol, processes.size());
  const build::Launch launch(host != nullptr ? host->plugin : "");
  std::vector<std::string> task = {std::string(runtime::work_task), std::to_string(processes.size())};
  for (const int fd : files) task.push_back(std::to_string(fd));
  processes.emplace_back(Child::Kind::subject, [&] {
    try {
      StopSignals::ignore_in_child();
      fcntl(job.layout_pool, F_SETFD, 0);
      pin_to(job.cpus.front());  // before exec, so that its memory is allocated near that CPU
      // A library such as OpenMP's counts the CPUs when it is loaded.
      if (host != nullptr) pin_to(job.spare_cpus.empty() ? job.cpus : job.spare_cpus);
      launch.exec(task, files);
    } catch (const std::exception& error) {
      outcome.is_unstarted = true;
      outcome.reason.set(error.what());
    }
  });
}

/// A process that ended before its work was done, or had to be ended.
struct LostProcess {
  std::size_t process = 0;
  std::string reason;
};

/// Returns when every process is over, or one has failed, or the command must stop.
std::optional<LostProcess> supervise(std::deque<Child>& processes, const Outcome& outcome,
                                     const WorkerLimits& limits, StopSignals& signals) {
  const auto start_ns = static_cast<double>(monotonic_ns());
  double progress_ns = start_ns;
  std::uint64_t repeats = 0;
  while (true) {
    std::size_t over = 0;
    for (std::size_t i = 0; i < processes.size(); ++i) {
      if (!processes[i].has_ended()) continue;
      if (!outcome.finished.at(i)) return LostProcess{i, "the worker " + describe_end(processes[i].end())};
      ++over;
    }
    const auto now_ns = static_cast<double>(monotonic_ns());
    if (over == processes.size() || signals.received() != 0 || now_ns >= limits.deadline_ns)
      return std::nullopt;
    if (std::exchange(repeats, outcome.repeats_done.load()) != repeats) progress_ns = now_ns;
    if (now_ns >= start_ns + limits.timeout_ns)
      return LostProcess{outcome.baton.holder,
                         "it ran longer than the --timeout of " + format_ns(limits.timeout_ns)};
    if (now_ns >= progress_ns + limits.stall_ns) {
      return LostProcess{outcome.baton.holder,
                         fmt::format("it hangs: no repeat ended in {}; if it is only slow, give a --timeout",
                                     format_ns(limits.stall_ns))};
    }
    // Sleeps until something is due, so that on a single CPU it takes no turn from the worker.
    signals.wait(std::min({start_ns + limits.timeout_ns - now_ns, limits.deadline_ns - now_ns,
                           limits.stall_ns / 6, limits.tick_ns}));
    if (limits.on_tick) limits.on_tick();
  }
}

std::vector<NewSeries> series_of(const Job& job, const RunBuffer& buffer) {
  std::vector<NewSeries> series;
  std::span<const std::uint64_t> words = buffer.samples();
  std::int64_t pass = 0;
  for (const SampleLayout& layout : job.layouts()) {
    ++pass;
    for (std::size_t phase = 0; phase < layout.phases.size(); ++phase) {
      for (std::size_t arm = 0; arm < layout.arms; ++arm) {
        const std::uint64_t segments = buffer.segments()[arm * layout.phases.size() + phase];
        series.push_back({{.pass = pass,
                           .phase = layout.phases[phase],
                           .arm = job.protocol.arms[arm].name,
                           .samples = static_cast<std::int64_t>(job.rows()),
                           .segments = static_cast<std::int64_t>(segments)},
                          words.subspan(layout.offset(arm, phase)),
                          layout.row_words(),
                          layout.figures});
      }
    }
    words = words.subspan(job.rows() * layout.row_words());
  }
  return series;
}

Failure failure_of(const Job& job, const Outcome& outcome, const LostProcess& lost) {
  const bool has_told = outcome.end != Failure::Kind::none;
  Failure failure{has_told ? outcome.end.load() : Failure::Kind::failed, std::nullopt,
                  has_told ? outcome.reason.get() : lost.reason};
  if (const std::string warning = outcome.warning.get(); !warning.empty()) failure.reason += "; " + warning;
  failure.reason = without_secrets_of(job.stages, failure.reason);
  const auto named = std::ranges::find(job.stages, outcome.stage.get(), &Stage::name);
  if (named != job.stages.end()) {
    failure.stage = named - job.stages.begin();
  } else if (!job.measures_programs()) {
    failure.stage = job.protocol.subjects().at(has_told ? outcome.process : lost.process);
  }
  return failure;
}

NewMeasurement measurement_of(const Job& job, const RunBuffer& buffer, const Failure& failure) {
  const Outcome& outcome = buffer.outcome();
  const std::vector<int>& own = outcome.uses_spare_cpus ? job.spare_cpus : job.cpus;
  std::vector<int> others(own.begin() + 1, own.end());
  others.insert(others.end(), job.co_runner_cpus.begin(), job.co_runner_cpus.end());
  NewMeasurement result{.record = {.seed = static_cast<std::int64_t>(job.seed),
                                   .status = std::string(status_of(failure)),
                                   .flags = failure.kind == Failure::Kind::error ? std::string(error_flag)
                                                                                 : outcome.flags.get(),
                                   .other_cpus = fmt::format("{}", fmt::join(others, " ")),
                                   .circumstances = outcome.circumstances}};
  if (failure.kind == Failure::Kind::none) result.series = series_of(job, buffer);
  const Stage* const stage = failure.stage ? &job.stages[*failure.stage] : nullptr;
  const std::string title = stage == nullptr ? "" : stage->interferes() ? stage->name : stage->title;
  result.record.reason = (title.empty() ? "" : title + ": ") + failure.reason;
  return result;
}

}  // namespace

Job job_of(const Plan& plan, std::size_t position, std::uint64_t run, std::uint64_t own_run, const Cpu& cpu) {
  const Experiment& experiment = plan.experiment;
  const Point point = experiment.sweep.at(position);
  Job job{.stages = point.stages,
          .protocol = protocol_of(point),
          .repeats = point.repeats.value_or(experiment.repeats),
          .warmup = experiment.warmup,
          .counter_passes = plan.counting.passes,
          .realtime = experiment.realtime,
          .awake = experiment.awake,
          .cpus = own_cpus(cpu, experiment.cpus),
          .cpus_are_stated = experiment.cpus > 0,
          .needs_whole_subject = experiment.origin != Origin::user,
          .other_core = cpu.other_core.value_or(-1)};
  for (std::size_t process = 0; process < job.protocol.processes(); ++process) {
    const WorkloadType* const host = host_of(job.stages, job.protocol, process);
    auto& guests = job.guests.emplace_back();
    for (const auto& [pair, object] : plan.guests) {
      if (host != nullptr && pair.first == host->plugin) guests[pair.second] = object;
    }
  }
  const auto is_users = [](const Stage& stage) { return !stage.interferes() && !stage.type->plugin.empty(); };
  if (!job.cpus_are_stated && std::ranges::any_of(job.stages, is_users))
    job.spare_cpus = own_cpus(cpu, 1 + cpu.elsewhere.size() + (cpu.sibling ? 1 : 0));
  for (Stage& stage : job.stages) {
    if (!stage.builds.empty()) stage.type = stage.builds[own_run % stage.builds.size()];
  }
  job.co_runner_cpus = co_runner_cpus(point, cpu, job.cpus);
  // Under 53 bits, which JSON and R hold exactly. Its remainder says who goes first, and moves on with each
  // run.
  const std::uint64_t places = job.protocol.orders.size() * job.protocol.processes();
  job.seed =
      (Hash().add(experiment.seed).add(run).add(point.key()).value() >> 12) / places * places + run % places;
  return job;
}

std::optional<FinishedRun> run_worker(const Job& job, const WorkerLimits& limits, StopSignals& signals) {
  const auto job_file = FileDescriptor::in_memory("job");
  const auto buffer_file = FileDescriptor::in_memory("samples");
  const auto state_file = FileDescriptor::in_memory("state");
  job_file.write_all(encode_job(job));
  RunBuffer buffer(buffer_file, job);
  Outcome& outcome = buffer.outcome();
  outcome.baton.initialise();

  std::optional<LostProcess> lost;
  {
    std::deque<Child> processes;
    for (std::size_t i = 0; i < job.protocol.processes(); ++i)
      start_worker(processes, job, std::array{job_file.get(), buffer_file.get(), state_file.get()}, outcome);
    lost = supervise(processes, outcome, limits, signals);
  }
  if (outcome.is_unstarted) throw std::runtime_error("cannot begin to measure: " + outcome.reason.get());
  // Once the samples are whole, nothing that the processes do on their way out can spoil them.
  const bool is_whole =
      std::ranges::all_of(std::span(outcome.finished).first(job.protocol.processes()), std::identity());
  if (!is_whole && !lost) return std::nullopt;
  const Failure failure = is_whole ? Failure() : failure_of(job, outcome, *lost);
  NewMeasurement measurement = measurement_of(job, buffer, failure);
  State remembered = decode_state(state_file.contents());
  const auto take = [&](std::string_view key) {
    auto note = remembered.extract(std::string(key));
    return note ? std::move(note.mapped()) : "";
  };
  for (std::size_t process = 0; process < job.protocol.processes(); ++process) {
    const std::string loaded = take(fmt::format("{}{}", loaded_key, process));
    const WorkloadType* const host = host_of(job.stages, job.protocol, process);
    if (host != nullptr && host->record) build::note_loaded(*host->record, {split(loaded, '\0')});
  }
  RunNotes notes{take(footprint_key), take(remarks_key), failure};
  if (std::string stacks = take(stacks_key); !stacks.empty()) notes.stacks.push_back(std::move(stacks));
  return FinishedRun{std::move(buffer), std::move(measurement), std::move(remembered), std::move(notes)};
}

}  // namespace rib
