// Two programs that share a machine. RIB stops neither, so the kernel schedules them as it would anywhere.

#include <array>
#include <atomic>
#include <future>
#include <set>

#include "platform/timer.hpp"
#include "runtime/program_sampler.hpp"

namespace rib {

void ProgramSampler::run_at_once(std::span<const std::size_t> arms) {
  // Short programs must meet many of the scheduler's turns.
  constexpr std::int64_t least_ns = 100'000'000;
  for (const std::size_t arm : arms) prepare(arm);
  const std::int64_t end_ns = monotonic_ns() + least_ns;
  std::atomic<std::size_t> without_run = arms.size();
  std::atomic<bool> is_over = false;

  const auto keep_running = [&](std::size_t arm) {
    Runner& runner = runners_[arm];
    std::set<std::string> written;
    for (double runs = 1;; ++runs) {
      runner.copy.take_turn(program::unlimited_ns);
      if (!is_over) {
        const program::Progress& run = runner.copy.progress();
        program::Progress& mean = runs == 1 ? runner.mean.emplace(run) : *runner.mean;
        for (const auto ns :
             {&program::Progress::cpu_ns, &program::Progress::wall_ns, &program::Progress::busy_ns})
          mean.*ns += (run.*ns - mean.*ns) / runs;
        mean.left_processes |= run.left_processes;
        if (runs == 1) --without_run;
        if (without_run == 0 && monotonic_ns() >= end_ns) is_over = true;
      }
      for (std::string& file : finish(arm)) written.insert(std::move(file));
      if (is_over) return written;
      prepare(arm);
    }
  };
  std::vector<std::future<std::set<std::string>>> loops;
  loops.reserve(arms.size());
  for (const std::size_t arm : arms) {
    loops.push_back(std::async(std::launch::async, [&, arm] {
      try {
        return keep_running(arm);
      } catch (...) {
        is_over = true;
        throw;
      }
    }));
  }
  std::set<std::string> written;
  for (auto& loop : loops) {
    for (const std::string& file : loop.get()) {
      if (!written.insert(file).second) note_shared(file);
    }
  }
}

// The runs alone lie on either side of the shared ones, and change sides, so that drift cancels.
void ProgramSampler::take_pair(std::uint64_t number) {
  const std::size_t first = number % 2 == 0 ? 1 : 3;
  run_at_once(std::array{first});
  run_at_once(std::array<std::size_t, 2>{0, 2});
  run_at_once(std::array{4 - first});
}

}  // namespace rib
