#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plan/rewarming.hpp"
#include "runtime/baton.hpp"
#include "runtime/co_runner.hpp"
#include "runtime/instance.hpp"
#include "runtime/job.hpp"
#include "runtime/long_run.hpp"
#include "runtime/trace/leveller.hpp"
#include "runtime/trace/stack_sampler.hpp"
#include "runtime/trace/tracer.hpp"

namespace rib {

/// Why a subject gets no figure under interference.
struct UsesSeveralCpus : Skip {
  UsesSeveralCpus()
      : Skip(
            "it works on several CPUs, and interference would reach only one of them; to keep it on one, "
            "write "
            "cpus = 1 in an experiment file, or start rib under taskset") {}
};

/// Builds one process's workloads, and takes the samples of its arms as the job's protocol orders them.
/// `repeat` neither allocates nor calls the system, except to hand over the CPU, wake a co-runner or read
/// counters.
class Sampler : detail::Interference {
 public:
  using HostOf = std::function<detail::Host&(const Stage&)>;

  /// Also makes the discarded first calls, which fault in the code and find the warm time. `segments` has a
  /// word for each arm and phase. `progress` is raised during work that may take long.
  Sampler(const Job& job, Baton& baton, const HostOf& host_of, std::span<std::uint64_t> segments,
          std::atomic<std::uint64_t>& progress);

  /// Gives each arm a turn, and so fills a block of rows. `number` chooses the order.
  void repeat(std::uint64_t number, std::span<std::uint64_t> words);

  /// Begins a pass in which every call of a subject reads `counters`, which must outlive it.
  void count_with(detail::Counters& counters, SampleLayout layout);

  /// Lets the subjects of this process end their work. Returns the remarks of the first stage.
  std::string finish();

  [[nodiscard]] std::uint64_t usual_rewarm_calls() const {
    return rewarm_calls_ / std::max<std::uint64_t>(rewarmings_, 1);
  }
  /// As in Circumstances, for the first stage.
  [[nodiscard]] double growth() const { return subjects_.front().growth; }
  /// The threads that interferers made, whose CPU time is not the measured workload's.
  [[nodiscard]] const std::vector<pid_t>& foreign_threads() const { return foreign_threads_; }
  /// Whether a subject of this process works on other CPUs too.
  [[nodiscard]] bool uses_several_cpus() const { return uses_several_cpus_; }
  /// What the trace found, encoded; empty if there was none.
  [[nodiscard]] std::string footprint();
  /// The sampled stacks, encoded. The protocol must ask for them.
  [[nodiscard]] std::string stacks() { return stack_sampler_->report(); }

 private:
  struct Subject {
    std::unique_ptr<Instance> instance;  ///< null if the stage is not a subject of this process
    double call_ns = 0;
    std::size_t window = 0;
    double settled_ticks = 0;
    double growth = 1;
    Ticks last_warm = 0;
    std::optional<LongRun> long_run;
    std::optional<std::string> remarks;  ///< once it has finished
  };

  void set_up(const HostOf& host_of);
  void size_up(Subject& subject);
  void keep_calling(Subject& subject, double ns);
  [[nodiscard]] bool others_work_for(Subject& subject);
  void settle_cpus();
  void pin_own_threads(std::span<const int> cpus) const;
  void take_long_run(std::span<std::uint64_t> row);
  void take_pipeline(std::span<std::uint64_t> row);  ///< in pipeline.cpp
  void happen() override;
  const detail::Ledger& call(Subject& subject, std::uint64_t untimed, const Arm& treatment);
  void trace(Subject& subject);
  void prepare_stacks();  ///< in sampled_stacks.cpp, like the next
  void sample_stacks(std::size_t arm, bool rewarms, std::span<std::uint64_t> row);
  double window_ticks(Subject& subject);
  void rewarm(std::size_t arm);
  void take_turn(std::size_t arm, bool rewarms, std::span<std::uint64_t> words);
  void write_sample(const detail::Ledger& ledger, std::size_t arm, std::span<std::uint64_t> row);
  void write_counts(const detail::Ledger& ledger, std::size_t arm, std::span<std::uint64_t> row);

  const Job& job_;
  Baton& baton_;
  std::span<std::uint64_t> segments_;
  std::atomic<std::uint64_t>& progress_;
  SampleLayout layout_;
  Declaration nothing_;
  detail::Ledger empty_bracket_{nothing_, 1};
  std::vector<Subject> subjects_;  ///< by stage
  std::vector<Rewarming> warmth_;  ///< by arm
  std::vector<std::size_t> process_of_arm_;
  std::vector<std::unique_ptr<Instance>> trashers_;
  std::vector<std::unique_ptr<CoRunner>> co_runners_;
  std::vector<pid_t> foreign_threads_;
  std::array<Ticks, Rewarming::longest_window> window_{};
  const Arm* previous_ = nullptr;
  std::uint64_t rewarmings_ = 0;
  std::uint64_t rewarm_calls_ = 0;
  bool awake_;
  bool uses_several_cpus_ = false;
  std::optional<trace::Tracer> tracer_;
  std::optional<trace::Leveller> leveller_;
  std::optional<trace::StackSampler> stack_sampler_;
  bool is_traced_ = false;
  const Arm untreated_;
  const Arm* treatment_ = &untreated_;
  Ticks interfered_ = 0;  ///< in this call
  Ticks spin_ = 0;        ///< for each interference of the idle control
};

}  // namespace rib
