#include "profile/driver.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <iostream>

#include "base/child.hpp"
#include "base/hash.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "build/elf.hpp"
#include "counters/event.hpp"
#include "platform/affinity.hpp"
#include "platform/timer.hpp"
#include "profile/clocks.hpp"
#include "profile/harvest.hpp"
#include "profile/launch.hpp"
#include "profile/program.hpp"
#include "run/describe.hpp"
#include "run/keep.hpp"
#include "store/store.hpp"

namespace rib::profile {
namespace {

void warn_of_profile(const std::string& warning) {
  std::cerr << "rib: warning: " << one_line(warning) << '\n';
}

/// A program runs once, so there can be no further passes.
std::vector<counters::Pass> arrange_for_one_run(const std::vector<std::string>& lists, const Cpu& cpu) {
  std::vector<counters::Request> requests;
  for (const std::string& names : lists) counters::add_requests(requests, names, false);
  if (requests.size() > most_counters)
    throw InputError(fmt::format("--counters: a profile counts at most {} events", most_counters));
  const counters::Arrangement arrangement = counters::arrange(requests, counters::Backend::perf, cpu.id);
  std::vector<std::string> in_hardware;
  for (const counters::Pass& pass : arrangement.passes) {
    if (!counters::find_event(pass.names.front()).is_software()) in_hardware.push_back(join(pass.names, ","));
  }
  if (in_hardware.size() > 1) {
    throw InputError("--counters: this CPU cannot count them all at once; profile once for each of " +
                     join(in_hardware, " and "));
  }
  std::ranges::for_each(arrangement.warnings, warn_of_profile);
  return arrangement.passes;
}

/// Adds the program's file, and the libraries that come with it.
void add_program_code(const std::filesystem::path& program, Hash& variant) {
  if (access(program.c_str(), R_OK) != 0) return;
  variant.add(digest_of(program));
  if (build::kind_of(program) != build::FileKind::program) return;
  try {
    // $ORIGIN is the folder of the file itself, and not that of a link to it.
    for (const std::filesystem::path& library : build::libraries_of(std::filesystem::canonical(program)))
      variant.add(digest_of(library));
  } catch (const std::runtime_error&) {  // the program's own start will say what is missing
  }
}

ProfileRun describe_profile(const Request& request, const Choices& choices,
                            const std::filesystem::path& program, const Cpu& cpu) {
  const WorkerRecord worker = describe_worker(cpu, 1);
  ProfileRun run{.uid = worker.uid,
                 .machine = describe_machine(cpu),
                 .name = request.name.value_or(program.filename()),
                 .started = worker.started,
                 .release = worker.release,
                 .kernel = worker.kernel,
                 .command = hide_secrets(request.command)};
  for (const counters::Pass& pass : choices.passes)
    std::ranges::copy(pass.names, std::back_inserter(run.counters));
  std::vector<std::string> options;
  if (choices.calls) options.emplace_back("--calls");
  if (!choices.locks) options.emplace_back("--no-locks");
  if (choices.lock_counters) options.emplace_back("--lock-counters");
  if (!run.counters.empty()) options.push_back("--counters " + join(run.counters, ","));
  run.options = join(options, " ");

  Hash variant;
  variant.add(run.options);
  add_program_code(program, variant);
  for (const std::string& word : run.command) variant.add(word);
  run.variant = variant_name(variant.value());
  return run;
}

/// Gives the run its floors, and returns what recording will cost.
Costs rehearse_profile(const Choices& choices, double ticks_per_ns, ProfileRun& run) {
  Recorder rehearsal(choices, ticks_per_ns);
  rehearsal.measure_floors();
  harvest_floors(rehearsal.arena(), run);
  return rehearsal.arena().settings.costs;
}

/// Adds half of the mean: it is read before the program and after it, never beside it.
void add_core_speed(double ticks_per_ns, ProfileFigures& figures) {
  constexpr int readings = 20;
  for (int i = 0; i < readings; ++i) {
    const CoreSpeed speed = measure_core_speed(ticks_per_ns);
    figures["core_ghz"] += speed.ghz / (2 * readings);
    figures["nops_per_ns"] += speed.nops_per_ns / (2 * readings);
  }
}

void add_program_figures(const Ending& ending, double ticks_per_ns, ProfileFigures& figures) {
  const auto ns = [](const timeval& time) { return ns_in({time.tv_sec, time.tv_usec * 1000}); };
  figures["total_ns"] = static_cast<double>(ending.ended - ending.started) / ticks_per_ns;
  figures["user_ns"] = ns(ending.usage.ru_utime);
  figures["kernel_ns"] = ns(ending.usage.ru_stime);
  figures["step_ns"] = measure_step_ticks() / ticks_per_ns;
  timespec kernel_tick{};
  if (clock_getres(thread_user_clock, &kernel_tick) == 0) figures["kernel_tick_ns"] = ns_in(kernel_tick);
}

void announce_profile(const ProfileRun& run, const std::string& store) {
  std::ranges::for_each(run.warnings, warn_of_profile);
  std::int64_t dropped = 0;
  for (const ProfileEntry& entry : run.entries) {
    if (entry.kind == profile_kind::region) dropped += static_cast<std::int64_t>(entry.figures.at("dropped"));
  }
  std::cerr << one_line(fmt::format(
                   "rib: profiled {}{}{}; see rib summary {}", run.name,
                   run.failure.empty() ? "" : " (" + run.failure + ")",
                   dropped > 0
                       ? fmt::format("; totals are exact, but full buffers dropped {} samples", dropped)
                       : "",
                   store))
            << '\n';
}

}  // namespace

int drive(const Request& request) {
  Store::require_writable(request.store);
  const std::filesystem::path program = program_to_enter(request.command.front());
  const Cpu cpu = choose_cpu(allowed_cpus());
  Choices choices = request.choices;
  choices.passes = arrange_for_one_run(request.counters, cpu);
  ProfileRun run = describe_profile(request, choices, program, cpu);

  const double ticks_per_ns = measure_ticks_per_ns();
  const Recorder recorder(choices, ticks_per_ns, rehearse_profile(choices, ticks_per_ns, run));
  add_core_speed(ticks_per_ns, run.figures);
  const Ending ending = launch(program, request.command, recorder.environment());
  add_core_speed(ticks_per_ns, run.figures);

  std::signal(SIGPIPE, SIG_IGN);  // the reader of our messages may have left with the program
  run.failure = describe_failure(ending);
  try {
    add_program_figures(ending, ticks_per_ns, run.figures);
    harvest(recorder.arena(), run);
    add_or_keep(request.store, [&](Store& store) {
      store.add_profile(run, [&](const RegionSampleVisitor& visit) {
        harvest_samples(recorder.arena(), ending.started, visit);
      });
    });
  } catch (const std::exception& error) {
    // Not an InputError, whose status says that nothing ran.
    throw std::runtime_error(fmt::format("the program ran ({}), but its profile is not stored: {}",
                                         run.failure.empty() ? "exit status 0" : run.failure, error.what()));
  }
  announce_profile(run, request.store);
  return end_like(ending.status);
}

}  // namespace rib::profile
