#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "plan/sampling.hpp"
#include "run/co_runner.hpp"
#include "run/instance.hpp"
#include "run/job.hpp"

namespace rib {

/// Builds one point's workloads and takes its paired samples. `repeat` neither allocates nor calls the
/// system, except to wake a co-runner or read counters.
class Sampler : detail::Interference {
 public:
  using HostOf = std::function<detail::Host&(const Stage&)>;

  /// Also makes the discarded first calls, which fault in the code and fix the number of re-warming calls.
  Sampler(const JobPoint& job, double ticks_per_ns, const HostOf& host_of);

  /// Takes one sample of each role into `words`. Repeats with odd and even `number` differ in their order.
  void repeat(std::uint64_t number, std::span<std::uint64_t> words);

  /// Begins a pass in which every call of the measured workload reads `counters`, which must outlive it.
  void count_with(detail::Counters& counters, SampleLayout layout);

  [[nodiscard]] std::uint64_t rewarm_count() const { return measured_.rewarm; }
  /// The threads that interferers made, whose CPU time is not the measured workload's.
  [[nodiscard]] const std::vector<pid_t>& foreign_threads() const { return foreign_threads_; }

 private:
  enum class Between { nothing, trashing, spinning };
  struct Subject {
    std::unique_ptr<Instance> instance;
    std::uint64_t rewarm = 0;
  };

  void happen() override;
  void size_up(Subject& subject, Between between, double ticks_per_ns, bool only_takes_turns);
  const detail::Ledger& call(Subject& subject, std::uint64_t rewarm, Between between);
  void take(Subject& subject, std::uint64_t rewarm, Between between, std::size_t role,
            std::span<std::uint64_t> words);
  void take_counts(const detail::Ledger& ledger, std::size_t role, std::span<std::uint64_t> words);
  void take_measured(bool warm, std::span<std::uint64_t> words);

  SampleLayout layout_;
  Declaration nothing_;
  detail::Ledger empty_bracket_{nothing_, 1};
  Subject measured_;
  Subject baseline_;
  std::vector<std::unique_ptr<Instance>> trashers_;
  std::vector<std::unique_ptr<CoRunner>> co_runners_;
  std::vector<pid_t> foreign_threads_;
  Between between_ = Between::nothing;
  Ticks interfered_ = 0;  ///< in this call
  Ticks spin_ = 0;        ///< for each interference of the idle control
};

}  // namespace rib
