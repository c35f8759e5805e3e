#include "profile/recorder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <numeric>
#include <random>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "counters/attributes.hpp"
#include "platform/affinity.hpp"
#include "platform/scheduling.hpp"
#include "platform/topology.hpp"

namespace rib::profile {
namespace {

static_assert(first_given_name + std::accumulate(name_quotas.begin(), name_quotas.end(), 0U) <= most_names);
static_assert(most_samples * (sample_word::counts + most_counters) * 5 / 4 <= most_sample_words);

void request_events(std::span<const counters::Pass> passes, Settings& settings) {
  if (passes.empty()) return;
  // An event belongs to one kind of core. This makes it the fastest, wherever rib happens to run.
  const VisitToCpu visit(choose_cpu(allowed_cpus()).id);
  for (const counters::Pass& pass : passes) {
    const bool user_reads = pass.backend == counters::Backend::perf_user;
    for (const std::string& name : pass.names) {
      const bool leads = &name == &pass.names.front();
      settings.events.at(settings.counters++) = {attributes_of(counters::find_event(name), leads, user_reads),
                                                 leads ? static_cast<std::uint32_t>(pass.names.size()) : 0,
                                                 user_reads};
    }
  }
}

}  // namespace

void Recorder::Unmap::operator()(Arena* arena) const { munmap(arena, sizeof(Arena)); }

Recorder::Recorder(const Choices& choices, double ticks_per_ns, const Costs& costs)
    : library_("rib_preload.so"), memory_(FileDescriptor::in_memory("rib-profile")) {
  // Not a Mapping, which would fill it all in.
  void* const address =
      ftruncate(memory_.get(), sizeof(Arena)) != 0
          ? MAP_FAILED
          : mmap(nullptr, sizeof(Arena), PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0);
  if (address == MAP_FAILED)
    throw_errno("cannot reserve 1 GiB of addresses; see `ulimit -v` and `ulimit -f`");
  arena_.reset(static_cast<Arena*>(address));
  Settings& settings = arena_->settings;
  settings = {.token = std::random_device()(),
              .ns_per_tick = 1 / ticks_per_ns,
              .costs = costs,
              .locks = choices.locks,
              .calls = choices.calls,
              .lock_counters = choices.lock_counters,
              .samples = choices.samples};
  library_.name().copy(settings.library.data(), settings.library.size() - 1);
  request_events(choices.passes, settings);
}

std::vector<std::string> Recorder::environment() const {
  return library_.environment(
      fmt::format("{}={:x}:{}", arena_variable, arena_->settings.token, path_for_others(memory_)));
}

void Recorder::measure_floors() {
  arena_->settings.floor_only = true;
  // Any program will do, since the library ends it before it begins. The last two variables are ours.
  const std::vector<std::string> entries = environment();
  const ProcessResult result = run_process({"env", entries.end()[-2], entries.end()[-1], "env", "true"});
  if (arena_->region_floor.cost_ticks != 0) return;
  throw std::runtime_error(one_line(fmt::format(
      "{} does not record here: it needs /proc and Linux 4.14, and must be from the same build as rib. {}",
      arena_->settings.library.data(), result.err)));
}

}  // namespace rib::profile
