#include <fmt/format.h>
#include <link.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <ctime>
#include <deque>
#include <set>

#include "base/hash.hpp"
#include "base/quantile.hpp"
#include "base/text.hpp"
#include "counters/event_set.hpp"
#include "platform/arch/core.hpp"
#include "platform/memory.hpp"
#include "platform/scheduling.hpp"
#include "platform/timer.hpp"
#include "runtime/bridge/loading.hpp"
#include "runtime/bridge/remarks.hpp"
#include "runtime/notes.hpp"
#include "runtime/program_sampler.hpp"
#include "runtime/run_buffer.hpp"
#include "runtime/sampler.hpp"
#include "runtime/speed_log.hpp"
#include "runtime/task.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

/// What the workloads of one point have told the harness.
struct Notes {
  State& state;
  const FileDescriptor& state_file;
  std::set<std::string> flags = {};
};

class StageHost : public detail::Host {
 public:
  StageHost(const Stage& stage, const Job& job, std::size_t process, Notes& notes)
      : workload_(stage.type->name),
        build_(stage.type->plugin.empty() ? "" : fmt::format("@{:016x}", stage.type->build)),
        scratch_(job.scratch.empty() ? "" : fmt::format("{}/{}-{}", job.scratch, stage.name, process)),
        other_core_(job.other_core >= 0 ? std::optional(job.other_core) : std::nullopt),
        harness_{job.layout_pool, Hash().add(stage.name).value(),
                 job.awake && stage.placement == interleaved && has_vector_pulse()},
        notes_(notes) {}
  StageHost(const StageHost&) = delete;
  StageHost& operator=(const StageHost&) = delete;
  ~StageHost() override {
    std::error_code ignored;  // the supervisor removes whatever is left
    if (made_scratch_) fs::remove_all(scratch_, ignored);
  }

  fs::path scratch() override {
    if (scratch_.empty())
      throw std::logic_error(workload_ + " uses a scratch folder, so its needs() must give disk_bytes");
    made_scratch_ |= fs::create_directory(scratch_);
    return scratch_;
  }
  std::optional<std::string> recall(std::string_view key) override {
    const auto found = notes_.state.find(full_key(key));
    return found == notes_.state.end() ? std::nullopt : std::optional(found->second);
  }
  void remember(std::string_view key, std::string_view value) override {
    notes_.state[full_key(key)] = value;
    notes_.state_file.write_all(encode_state({{full_key(key), std::string(value)}}));
  }
  void warn(std::string_view flag) override {
    notes_.flags.insert(replace_all(trim(one_line(flag)), " ", "-"));
  }
  std::optional<int> other_core() override { return other_core_; }
  detail::Harness harness() override { return harness_; }

 private:
  [[nodiscard]] std::string full_key(std::string_view key) const {
    return fmt::format("{}{}/{}", workload_, build_, key);
  }

  std::string workload_;
  std::string build_;  ///< each build of a plug-in remembers for itself
  fs::path scratch_;
  std::optional<int> other_core_;
  detail::Harness harness_;
  Notes& notes_;
  bool made_scratch_ = false;
};

struct Usage {
  std::int64_t wall_ns;
  std::int64_t cpu_ns;
  std::int64_t own_thread_ns;
  rusage counts;
};

/// A workload's own threads share its CPU and count; an interferer's would hide a preemption.
Usage usage_now(const Sampler& sampler) {
  Usage usage{};
  getrusage(RUSAGE_THREAD, &usage.counts);
  usage.own_thread_ns = thread_cpu_ns();
  usage.cpu_ns = cpu_ns_without(sampler.foreign_threads());
  usage.wall_ns = monotonic_ns();
  return usage;
}

/// The time of the workload's other threads, if they can only have taken turns with this one on its CPU.
std::int64_t shared_cpu_ns(const Circumstances& pass, std::int64_t own_thread_ns) {
  const bool ran_elsewhere = static_cast<double>(pass.cpu_ns) > 1.05 * static_cast<double>(pass.wall_ns);
  return ran_elsewhere ? 0 : std::max<std::int64_t>(pass.cpu_ns - own_thread_ns, 0);
}

Circumstances take_pass(Sampler& sampler, const Job& job, Baton& baton, std::span<std::uint64_t> words,
                        Outcome& outcome) {
  const std::size_t stride = words.size() / job.repeats;
  const bool keeps_record = baton.give_to(0);
  std::optional<SpeedLog> speed;
  if (keeps_record) speed.emplace(job.repeats, job.ticks_per_ns);
  usage_now(sampler);  // faults in what it calls
  Usage before = usage_now(sampler);
  // One loop, so that the warm-up runs the very code that follows it. Its samples are overwritten.
  for (std::uint64_t i = 0; i < job.warmup + job.repeats; ++i) {
    const std::uint64_t slot = i - std::min(i, job.warmup);
    if (i + 1 == job.warmup)
      before = usage_now(sampler);  // a repeat early, as a system call cools the caches
    sampler.repeat(job.seed + i, words.subspan(slot * stride, stride));
    if (i == 0 && job.warmup < 2 && job.repeats > 2) {
      // The first repeat touches the stack and the libraries for the first time; the median ignores it.
      const rusage now = usage_now(sampler).counts;
      before.counts.ru_minflt = now.ru_minflt;
      before.counts.ru_majflt = now.ru_majflt;
    }
    if (!baton.is_held()) continue;
    if (speed) speed->note(slot);
    outcome.repeats_done.store(outcome.repeats_done.load(std::memory_order_relaxed) + 1,
                               std::memory_order_relaxed);
  }
  if (!baton.give_to(0)) return {};
  const Usage after = usage_now(sampler);
  Circumstances pass{.rewarm_calls = static_cast<std::int64_t>(sampler.usual_rewarm_calls()),
                     .wall_ns = after.wall_ns - before.wall_ns,
                     .cpu_ns = after.cpu_ns - before.cpu_ns,
                     .preemptions = after.counts.ru_nivcsw - before.counts.ru_nivcsw,
                     .waits = after.counts.ru_nvcsw - before.counts.ru_nvcsw,
                     .page_faults = after.counts.ru_minflt + after.counts.ru_majflt -
                                    before.counts.ru_minflt - before.counts.ru_majflt,
                     .huge_bytes = static_cast<std::int64_t>(huge_bytes_of_process()),
                     .core_ghz = speed->ghz(),
                     .nops_per_ns = speed->nops_per_ns(),
                     .growth = sampler.growth(),
                     .is_plugin = job.stages.front().type->plugin.empty() ? 0 : 1};
  if (!job.cpus_are_stated && !sampler.uses_several_cpus())
    pass.shared_cpu_ns = shared_cpu_ns(pass, after.own_thread_ns - before.own_thread_ns);
  return pass;
}

/// The first pass has no counter open, and gives the times.
void take_passes(Sampler& sampler, const Job& job, Baton& baton, const RunBuffer& buffer) {
  // Only now, so that the threads which the workloads made keep their ordinary priority and can start.
  std::optional<RealtimePriority> priority;
  if (job.realtime) priority.emplace();
  std::span<std::uint64_t> words = buffer.samples();
  const auto take = [&](const SampleLayout& layout) {
    const std::span<std::uint64_t> own = words.first(job.rows() * layout.row_words());
    words = words.subspan(own.size());
    return take_pass(sampler, job, baton, own, buffer.outcome());
  };
  const std::vector<SampleLayout> layouts = job.layouts();
  const Circumstances circumstances = take(layouts.front());
  if (baton.is_held()) buffer.outcome().circumstances = circumstances;
  for (std::size_t i = 0; i < job.counter_passes.size(); ++i) {
    const std::unique_ptr<counters::EventSet> events = counters::open_events(job.counter_passes[i]);
    events->start();
    sampler.count_with(*events, layouts[i + 1]);
    take(layouts[i + 1]);
  }
}

double measure_floor_ticks() {
  const Declaration nothing;
  detail::Ledger ledger(nothing, 1);
  Meter meter(ledger);
  std::vector<double> means(31);  // of many, since the floor is only a few steps of the timer
  for (double& mean : means) {
    constexpr int brackets = 100;
    ledger.clear();
    for (int i = 0; i < brackets; ++i) {
      meter.start();
      meter.stop();
    }
    mean = static_cast<double>(ledger.tallies[0].ticks) / brackets;
  }
  return median(means);
}

/// Otherwise the first repeats would fault in the harness's own code.
void map_own_code() {
  const auto map_if_own = [](dl_phdr_info* object, std::size_t /*size*/, void* /*data*/) {
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const std::uintptr_t begin = object->dlpi_addr + segment.p_vaddr;
      if (segment.p_type != PT_LOAD ||
          reinterpret_cast<std::uintptr_t>(map_own_code) - begin >= segment.p_filesz)
        continue;
      const auto* const code = reinterpret_cast<const volatile char*>(begin);
      for (std::size_t at = 0; at < segment.p_filesz; at += page_bytes()) [[maybe_unused]]
        const char byte = code[at];
    }
    return 0;
  };
  dl_iterate_phdr(map_if_own, nullptr);
}

void measure(Job& job, std::size_t process, const RunBuffer& buffer, const FileDescriptor& state_file) {
  Outcome& outcome = buffer.outcome();
  map_own_code();
  Baton baton(outcome.baton, process);
  Notes notes{job.state, state_file};
  std::deque<StageHost> hosts;
  const auto services_for = [&](const Stage& stage) -> detail::Host& {
    // What another process of this job has just chosen to keep holds here too.
    for (auto& [key, value] : decode_state(state_file.contents())) job.state[key] = std::move(value);
    return hosts.emplace_back(stage, job, process, notes);
  };
  if (job.measures_programs()) {
    ProgramSampler(job, services_for, buffer).take_passes();
    outcome.flags.set(join(std::vector(notes.flags.begin(), notes.flags.end()), " "));
    return;
  }
  std::optional<Sampler> sampler(std::in_place, job, baton, services_for, buffer.segments(),
                                 outcome.repeats_done);
  take_passes(*sampler, job, baton, buffer);
  if (job.protocol.tracing_ns > 0)
    state_file.write_all(encode_state({{std::string(footprint_key), sampler->footprint()}}));
  if (job.protocol.sampled_calls > 0)
    state_file.write_all(encode_state({{std::string(stacks_key), sampler->stacks()}}));
  if (baton.is_held()) outcome.floor_ticks = measure_floor_ticks();
  for (std::size_t turn = 0; turn < job.protocol.processes(); ++turn) {
    if (!baton.give_to(turn)) continue;
    if (const std::string remarks = sampler->finish(); !remarks.empty())
      state_file.write_all(encode_state({{std::string(remarks_key), remarks}}));
    if (!bridge::has_guests()) {
      state_file.write_all(encode_state({{fmt::format("{}{}", loaded_key, process),
                                          join(bridge::loaded_files(), std::string_view("\0", 1))}}));
    }
    if (sampler->uses_several_cpus() && !job.cpus_are_stated) {
      outcome.uses_spare_cpus = true;
      notes.flags.emplace(several_cpus_flag);
    }
    sampler.reset();
    for (const std::string& flag : split(outcome.flags.get(), ' ')) notes.flags.insert(flag);
    outcome.flags.set(join(std::vector(notes.flags.begin(), notes.flags.end()), " "));
  }
}

/// A plug-in's static destructors run when the process exits, as in any program, but may not hold up the
/// batch.
void limit_the_exit() {
  constexpr std::time_t grace_s = 1;
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGKILL;
  timer_t timer{};
  const itimerspec when{.it_value = {grace_s, 0}};
  if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 || timer_settime(timer, 0, &when, nullptr) != 0)
    _exit(0);
}

}  // namespace

int runtime::work(int process, int job_fd, int buffer_fd, int notes_fd) {
  prctl(PR_SET_NAME, "rib-worker");
  bridge::take_main_arguments();  // or a measured program would inherit them
  const FileDescriptor buffer_file(buffer_fd, "the sample buffer");
  const FileDescriptor state_file(notes_fd, "the notes");
  // Read at an offset, since the job's processes share one position in the file.
  std::string bytes(static_cast<std::size_t>(lseek(job_fd, 0, SEEK_END)), '\0');
  static_cast<void>(FileDescriptor(job_fd, "the job").read_at(0, bytes));
  std::deque<WorkloadType> types;
  Job job = decode_job(bytes, static_cast<std::size_t>(process), types);
  const RunBuffer buffer(buffer_file, job);
  // A process that is woken under this policy waits until the waker sleeps. Otherwise the waker would be left
  // runnable, and come back in the middle of a sample.
  const sched_param ordinary{};
  if (job.protocol.apart) sched_setscheduler(0, SCHED_BATCH, &ordinary);

  Outcome& outcome = buffer.outcome();
  const auto end = [&](Failure::Kind kind, std::string_view reason) {
    outcome.end_early(kind, static_cast<std::size_t>(process), reason);
  };
  try {
    measure(job, static_cast<std::size_t>(process), buffer, state_file);
    outcome.finished.at(static_cast<std::size_t>(process)) = true;
  } catch (const UsesSeveralCpus& skip) {
    end(Failure::Kind::several_cpus, skip.what());
  } catch (const bridge::SkippedWithError& skip) {
    end(Failure::Kind::error, skip.what());
  } catch (const Skip& skip) {
    end(Failure::Kind::skipped, skip.what());
  } catch (const program::Failed& error) {
    outcome.stage.set(error.stage);
    end(Failure::Kind::failed, error.what());
  } catch (const std::exception& error) {
    end(Failure::Kind::failed, error.what());
  } catch (...) {
    end(Failure::Kind::failed, "the workload threw something that is not a std::exception");
  }
  limit_the_exit();
  return 0;
}

}  // namespace rib
