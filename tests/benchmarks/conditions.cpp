// Whether re-warming restores the warm time, whether `cold` is cold, and whether branch-chain makes a
// predictor forget. It runs the real sampler in this process, so that it can take other samples in turn with
// it.

#include "base/quantile.hpp"
#include "machine/conditions/canary.hpp"
#include "machine/conditions/local_workloads.hpp"
#include "platform/affinity.hpp"
#include "platform/arch/core.hpp"
#include "platform/chain.hpp"
#include "platform/timer.hpp"
#include "runtime/sampler.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/instance.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

struct Machine {
  Machine() { pin_to(cpu.id); }

  Cpu cpu = choose_cpu(allowed_cpus());
  double ticks_per_ns = measure_ticks_per_ns();
  Registry registry;
  WorkloadType sort = load_types(build_folder() / "tests/benchmarks/settling_subjects.so").front();
  Conditions conditions;
};

/// A point whose repeats can be taken one at a time.
class Repeater {
 public:
  Repeater(const Machine& machine, const Point& point, Protocol protocol)
      : job_{.stages = point.stages,
             .protocol = std::move(protocol),
             .seed = 1,
             .ticks_per_ns = machine.ticks_per_ns,
             .step_ticks = measure_step_ticks()},
        words_(job_.layouts().front().row_words()),
        sampler_(
            job_, baton_, [this](const Stage&) -> detail::Host& { return host_; }, segments_, progress_) {}

  /// Each arm's ticks.
  std::vector<double> repeat(std::uint64_t order = 0) {
    sampler_.repeat(order, words_);
    std::vector<double> ticks(job_.protocol.arms.size());
    for (std::size_t arm = 0; arm < ticks.size(); ++arm)
      ticks[arm] = static_cast<double>(words_[arm * words_.size() / ticks.size()]);
    return ticks;
  }

 private:
  Job job_;
  FakeHost host_;
  Baton::Shared shared_{};
  Baton baton_{shared_, 0};
  std::array<std::uint64_t, 3> segments_{};
  std::vector<std::uint64_t> words_;
  std::atomic<std::uint64_t> progress_ = 0;
  Sampler sampler_;
};

Point beside(const Stage& subject, const Stage& trasher) {
  Point point{{subject}};
  point.add_interferer(trasher);
  return point;
}

/// The baseline right after re-warming, over the same instance's time when it has then run on for 10 ms.
bool rewarming(Machine& machine, const Stage& subject, Condition condition) {
  const Point point = beside(subject, stage_of(machine.registry.find("all-chains"),
                                               machine.conditions.trashing(condition).parameters()));
  Protocol protocol = protocol_of(point);
  constexpr std::size_t measured = 0;
  constexpr std::size_t baseline = 1;
  constexpr std::size_t idle = 2;
  protocol.orders = {{measured, baseline}, {idle, baseline}, {baseline}};
  Repeater repeater(machine, point, protocol);
  std::array<std::vector<double>, 2> ratios;
  for (std::size_t turn = 0; turn < 300; ++turn) {
    const double rewarmed = repeater.repeat(turn % 2)[baseline];
    std::vector<double> later;
    for (const std::int64_t start_ns = monotonic_ns(); monotonic_ns() - start_ns < 10'000'000;)
      later.push_back(repeater.repeat(2)[baseline]);
    ratios.at(turn % 2).push_back(rewarmed / median({later.end() - std::ssize(later) / 4, later.end()}));
  }
  fmt::print("  {}, {}: {:.3f} after trashing, {:.3f} after the idle control\n", subject.type->name,
             name_of(condition), median(ratios[0]), median(ratios[1]));
  return at_most("  the larger distance from the undisturbed time",
                 std::max(std::abs(median(ratios[0]) - 1), std::abs(median(ratios[1]) - 1)), 0.03);
}

bool cold(Machine& machine) {
  constexpr std::size_t lines = 16 * KiB / 64;
  const Mapping memory(16 * KiB);
  const void* const first = link_ring(memory.data(), chain_offsets(lines, lines, 64, Pattern::random, 3));
  LocalWorkload trasher(stage_of(machine.registry.find("all-chains"),
                                 machine.conditions.trashing(Condition::cold).parameters()),
                        machine.cpu, ".", machine.ticks_per_ns);
  const auto ticks_after = [&](auto disturb) {
    keep(chase(first, 50 * lines));
    disturb();
    const Ticks start = tick();
    keep(chase(first, lines));
    return static_cast<double>(tick() - start);
  };
  std::vector<double> ratios(41);
  for (double& ratio : ratios) {
    ratio = ticks_after([&] { trasher.run(); });
    ratio /= ticks_after([&] {
      for (std::size_t line = 0; line < lines; ++line) flush_line(memory.data() + 64 * line);
    });
  }
  return at_least("a cold 16 KiB chase over a flushed one", median(ratios), 0.8);
}

bool branches(Machine& machine) {
  const Stage trasher = stage_of(machine.registry.find("branch-chain"));
  Point sorts = beside(stage_of(machine.sort), trasher);
  sorts.stages.emplace_back(stage_of(machine.sort, {{"fresh", true}})).part = Part::baseline;
  const Protocol against_fresh{{{"trashed", 0, Arm::Before::interference}, {"warm", 0}, {"fresh", 2}},
                               {{1, 0, 2}}};
  const Point chases = beside(stage_of(machine.registry.find("pointer-chase")), trasher);
  Repeater sort(machine, sorts, against_fresh);
  Repeater chase(machine, chases, protocol_of(chases));
  std::vector<double> warm;
  std::vector<double> forgotten;
  std::vector<double> beyond_idle;
  for (int turn = 0; turn < 201; ++turn) {
    const std::vector<double> ticks = sort.repeat();
    forgotten.push_back(ticks[0] / ticks[2]);
    warm.push_back(ticks[1] / ticks[2]);
  }
  for (int turn = 0; turn < 201; ++turn) {
    const std::vector<double> ticks = chase.repeat();
    beyond_idle.push_back(ticks[0] / ticks[2] - 1);
  }
  fmt::print("  a learnt sort takes {:.2f} of the time for fresh input\n", median(warm));
  return all_met(
      {at_least("the same after branch-chain", median(forgotten), 0.7),
       at_most("a 16 KiB chase after branch-chain, beyond its idle control", median(beyond_idle), 0.1)});
}

bool all_conditions() {
  Machine machine;
  RealCanary canary(machine.cpu);
  machine.conditions = find_conditions(canary, GiB);
  fmt::print("LLC {} KiB, lukewarm {} KiB, cold {} KiB\n", machine.conditions.llc_bytes / KiB,
             machine.conditions.core_bytes / KiB, machine.conditions.cold_bytes / KiB);
  bool met = all_met({cold(machine), branches(machine)});
  for (const Stage& subject : {stage_of(machine.registry.find("fft"), {{"size", 8 * KiB}}),
                               stage_of(machine.registry.find("pointer-chase")), stage_of(machine.sort)}) {
    for (const Condition condition : {Condition::warm, Condition::lukewarm, Condition::cold})
      met &= rewarming(machine, subject, condition);
  }
  return met;
}

}  // namespace
}  // namespace rib::test

int main() { return rib::test::status_of(rib::test::all_conditions); }
