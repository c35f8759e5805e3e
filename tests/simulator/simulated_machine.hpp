#pragma once

// A core for the probe to examine. Its clock is simulated too, so a seed fixes every result.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "machine/probe/search/machine.hpp"
#include "tests/simulator/design.hpp"
#include "tests/simulator/hierarchy.hpp"

namespace rib::test {

class SimulatedMachine : public probe::Machine {
 public:
  SimulatedMachine(const Design& design, std::uint64_t seed)
      : design_(design), seed_(seed), random_(seed), hierarchy_(design_, seed, random_) {}

  [[nodiscard]] std::size_t page_bytes() const override { return design_.page_bytes; }
  double now_ns() override { return now_ns_; }
  probe::Pace pace() override;
  void reserve(std::size_t bytes) override;
  std::unique_ptr<probe::TimedLoop> prepare(const probe::Walk& walk) override;
  std::unique_ptr<probe::TimedLoop> prepare_routine(const probe::Routine& routine) override;
  std::vector<double> ns_per_load(const probe::Reload& reload) override;
  probe::Revisit revisit(std::uint64_t bytes) override;

 private:
  class SimulatedLoop;

  [[nodiscard]] bool neighbour_runs() const;
  void require_code() const;
  /// Lets these cycles pass, and returns what the timer makes of them.
  double timed_ns(double cycles);

  Design design_;
  std::uint64_t seed_;
  std::mt19937_64 random_;
  Hierarchy hierarchy_;
  double now_ns_ = 0;
};

}  // namespace rib::test
