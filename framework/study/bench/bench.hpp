#pragma once

// How long does each benchmark of a suite take when it is warm, lukewarm and cold?

#include <optional>
#include <string>
#include <vector>

#include "runtime/bridge/remarks.hpp"
#include "study/bench/suites.hpp"
#include "study/driver.hpp"

namespace rib::bench {

/// One benchmark, or one phase of a workload. The times are for an iteration, or for a call of a workload
/// that does not iterate.
struct Result {
  std::string file;
  std::string name;
  std::string phase;
  Failure failure;
  Estimate warm;
  std::vector<double> long_runs_ns;
  Estimate warm_single;
  Estimate lukewarm;
  Estimate cold;
  std::map<Condition, Estimate> slowdowns;  ///< each over the warm calls that it was paired with
  double call_iterations = unknown;         ///< in a single call; above 1 with `KeepRunningBatch`
  std::vector<std::string> flags;
  std::vector<std::string> doubts;  ///< those of the flags that people are shown
  std::optional<bridge::Remarks> remarks;

  [[nodiscard]] const Estimate& time(Condition condition) const {
    return condition == Condition::cold ? cold : condition == Condition::lukewarm ? lukewarm : warm;
  }
  [[nodiscard]] Estimate slowdown(Condition condition) const {
    return slowdowns.contains(condition) ? slowdowns.at(condition) : Estimate();
  }
  [[nodiscard]] std::string_view status() const { return status_of(failure); }
  /// With the phase, if the workload declares any.
  [[nodiscard]] std::string title() const { return phase == "main" ? name : name + " (" + phase + ")"; }
};

/// Whether the time of a long run is what the short runs would have it be.
bool agrees(double long_ns, const Estimate& short_ns);

class Study : public rib::Study {
 public:
  /// The lab and the suites must outlive it.
  Study(Lab& lab, const std::vector<Suite>& suites, bool writes_google_json);

  void ask() override;
  void foresee() override;
  Findings answer() override;

 private:
  struct Benchmark {
    const Suite* suite = nullptr;
    const Subject* subject = nullptr;
    Failure refusal;  ///< by its `needs`, so that it has no point
    std::optional<Lab::Handle> long_runs;
    std::map<Condition, Lab::Handle> points;  ///< of short runs
  };

  Lab::Handle add(const Benchmark& one, const std::string& how, Point point, Goal goal);
  static Point warm_point(const Benchmark& one);
  void add_short_runs(Benchmark& one, double call_ns, bool has_one_cpu);
  [[nodiscard]] Estimate time_of(const Benchmark& one, Condition condition, std::size_t phase) const;
  [[nodiscard]] std::uint64_t repetitions_of(const Benchmark& one) const;
  [[nodiscard]] Failure failure_of(const Benchmark& one) const;
  [[nodiscard]] Result result_of(const Benchmark& one, std::size_t phase) const;

  Lab& lab_;
  std::string title_;
  bool writes_google_json_;
  std::uint64_t runs_ = 0;
  std::vector<Benchmark> benchmarks_;
};

}  // namespace rib::bench
