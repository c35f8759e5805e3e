#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "counters/event_set.hpp"
#include "program/copy.hpp"
#include "runtime/co_runner.hpp"
#include "runtime/instance.hpp"
#include "runtime/job.hpp"
#include "runtime/lock_step.hpp"
#include "runtime/run_buffer.hpp"

namespace rib {

/// Takes the samples of a job whose subjects are commands. Each arm has a copy of its program. In a repeat
/// all the copies run once, side by side in turns, so that they meet the same drift.
class ProgramSampler {
 public:
  using HostOf = std::function<detail::Host&(const Stage&)>;

  ProgramSampler(const Job& job, const HostOf& host_of, const RunBuffer& buffer);

  /// The pass without counters, and then those with.
  void take_passes();

 private:
  struct Runner {
    Runner(const Stage& stage, detail::Host& host, std::size_t arm, program::Patience patience)
        : copy(stage, host, std::to_string(arm), patience) {}

    program::Copy copy;
    std::unique_ptr<detail::Counters> counters;
    counters::Counts counts{};
    Ticks treated = 0;
    std::uint64_t interferences = 0;  ///< that the baseline had no share in
    std::vector<double> operations;   ///< of each co-runner
    double accompanied_s = 0;
    std::optional<program::Progress> mean;  ///< if its sample is several runs

    [[nodiscard]] const program::Progress& sample() const { return mean ? *mean : copy.progress(); }
  };

  void add_interferers(const HostOf& host_of);
  Ticks treat(Arm::Before before);
  void take_block(const Block& block);
  void prepare(std::size_t arm, bool is_trial = false);
  /// Returns the files that its run has written.
  std::vector<std::string> finish(std::size_t arm);
  void finish_together(std::span<const std::size_t> arms);
  void note_shared(const std::string& file);
  /// Runs each program alone and unstopped, and keeps the copies apart if they would write one file.
  void try_alone();
  void take_turns(std::span<const std::size_t> arms, std::uint64_t number);
  void repeat(std::uint64_t number);
  // In program_pair.cpp.
  /// Runs each arm's program again and again, all at once. Its sample is the runs that had company
  /// throughout.
  void run_at_once(std::span<const std::size_t> arms);
  void take_pair(std::uint64_t number);

  void warn_of(const Runner& runner);
  [[nodiscard]] double ns_of(const Runner& runner) const;
  [[nodiscard]] double lost_ns_per_turn(const Runner* runner) const;
  void write_row(const SampleLayout& layout, std::span<std::uint64_t> row);

  const Job& job_;
  const RunBuffer& buffer_;
  detail::Host* host_ = nullptr;
  std::vector<std::unique_ptr<Instance>> trashers_;
  std::vector<std::unique_ptr<CoRunner>> co_runners_;
  std::deque<Runner> runners_;           ///< by arm
  const Runner* undisturbed_ = nullptr;  ///< the first arm's program with nothing before it, if there is one
  const Runner* idle_ = nullptr;
  double quantum_ns_ = program::unlimited_ns;
  Copies copies_ = Copies::chosen;
  bool are_apart_ = false;
  bool ran_alone_ = false;   ///< and ended well
  std::uint64_t every_ = 1;  ///< one turn in so many is treated
  Ticks spin_ = 0;           ///< as long as the latest interference
};

}  // namespace rib
