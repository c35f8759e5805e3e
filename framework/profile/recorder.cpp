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

/// Programs come through /proc, so they inherit no descriptor, and may close all that they have.
std::string path_for_others(const FileDescriptor& file) {
  return fmt::format("/proc/{}/fd/{}", std::filesystem::read_symlink("/proc/self").native(), file.get());
}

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
    : memory_(FileDescriptor::in_memory("rib-profile")) {
  std::string library =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "plugins/rib_preload.so";
  if (access(library.c_str(), R_OK) != 0)
    throw_errno("rib profile needs its library; build or install RIB again. " + library);
  // LD_PRELOAD has no way to quote these.
  if (library.find_first_of(" :$") != std::string::npos) {
    library_ = FileDescriptor::open(library, O_RDONLY);
    library = path_for_others(library_);
  }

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
  library.copy(settings.library.data(), settings.library.size() - 1);
  request_events(choices.passes, settings);
}

std::vector<std::string> Recorder::environment() const {
  const std::string variable = fmt::format("{}=", arena_variable);
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (!text.starts_with("LD_PRELOAD=") && !text.starts_with(variable)) entries.emplace_back(text);
  }
  const char* const others = std::getenv("LD_PRELOAD");
  entries.push_back(fmt::format("LD_PRELOAD={}{}{}", arena_->settings.library.data(),
                                others != nullptr ? ":" : "", others != nullptr ? others : ""));
  entries.push_back(fmt::format("{}{:x}:{}", variable, arena_->settings.token, path_for_others(memory_)));
  return entries;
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
