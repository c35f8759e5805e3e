// The cost of the timed bracket, and the speed of the chains, against what one would write by hand.

#include <benchmark/benchmark.h>

#include <numeric>
#include <random>

#include "platform/affinity.hpp"
#include "platform/timer.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/instance.hpp"

namespace rib::test {
namespace {

/// The mean without the highest and lowest tenth: the timer is too coarse for a median.
double trimmed_mean(std::vector<double> values) {
  std::ranges::sort(values);
  const auto tenth = std::ssize(values) / 10;
  return std::accumulate(values.begin() + tenth, values.end() - tenth, 0.0) /
         static_cast<double>(std::ssize(values) - 2 * tenth);
}

double ticks_of(Instance& instance, detail::Interference* interference = nullptr) {
  return static_cast<double>(instance.run(interference).tallies[0].ticks);
}

class Trashing : public detail::Interference {
 public:
  void happen() override {
    data_.run();
    code_.run();
  }

 private:
  Instance data_{"data-chain", {{"accessed", 8 * MiB}}};
  Instance code_{"code-chain", {{"accessed", 8 * MiB}}};
};

/// What a pause adds to the time that Google Benchmark reports for an empty region.
class PauseCost : public benchmark::BenchmarkReporter {
 public:
  PauseCost() {
    benchmark::RegisterBenchmark("pause", [](benchmark::State& state) {
      for ([[maybe_unused]] const auto round : state) {
        state.PauseTiming();
        state.ResumeTiming();
      }
    })->Iterations(100'000);
    benchmark::RunSpecifiedBenchmarks(this);
  }
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override { ns = runs.at(0).GetAdjustedRealTime(); }

  double ns = 0;
};

bool bracket(double ticks_per_ns) {
  Instance empty("empty");
  std::vector<double> ours;
  std::vector<double> bare;
  std::vector<double> trashed;
  take_turns(
      100'000, [&] { ours.push_back(ticks_of(empty)); },
      [&] {
        const Ticks start = tick();
        const Ticks stop = tick();
        bare.push_back(static_cast<double>(stop - start));
      });
  Trashing trashing;
  while (trashed.size() < 300) trashed.push_back(ticks_of(empty, &trashing));
  const double warm_ns = trimmed_mean(ours) / ticks_per_ns;
  fmt::print("The empty bracket takes {:.1f} ns\n", warm_ns);
  return all_met({at_most("bracket over a bare fenced pair", trimmed_mean(ours) / trimmed_mean(bare), 1.15),
                  at_least("PauseTiming/ResumeTiming over the bracket", PauseCost().ns / warm_ns, 20),
                  at_most("bracket after 8 MiB of data and code, over warm",
                          trimmed_mean(trashed) / trimmed_mean(ours), 2)});
}

bool lanes() {
  Instance many("data-chain", {{"accessed", 64 * MiB}});  // one seed, so the same lines in the same order
  Instance one("data-chain", {{"accessed", 64 * MiB}, {"lanes", 1UL}});
  std::vector<double> ratios;
  while (ratios.size() < 7) ratios.push_back(ticks_of(one) / ticks_of(many));
  return at_least("one dependent chain over 16 lanes, 64 MiB", median(ratios), 7);
}

bool chase() {
  struct alignas(64) Line {
    Line* volatile next;
  };
  std::vector<Line> lines(256);
  std::vector<std::size_t> order(lines.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  for (std::size_t i = 0; i < order.size(); ++i) lines[order[i]].next = &lines[order[(i + 1) % order.size()]];

  constexpr std::uint64_t rounds = 100;
  Instance many("pointer-chase", {{"size", 16 * KiB}, {"rounds", rounds}});
  Instance once("pointer-chase", {{"size", 16 * KiB}});
  std::vector<double> many_ratios;
  std::vector<double> once_ratios;
  std::vector<double> ours_once;
  std::vector<double> by_hand_once;
  const auto ticks_by_hand = [&](std::size_t loads) {
    const Line* line = lines.data();
    const Ticks start = tick();
    for (; loads > 0; --loads) line = line->next;
    return static_cast<double>(tick() - start);
  };
  while (many_ratios.size() < 1001) {
    const double by_hand = ticks_by_hand(rounds * lines.size());
    many_ratios.push_back(ticks_of(many) / by_hand);
    once.run();
    ours_once.push_back(ticks_of(once));
    once_ratios.push_back(ours_once.back() * rounds / by_hand);
    ticks_by_hand(lines.size());
    by_hand_once.push_back(ticks_by_hand(lines.size()));
  }
  return all_met({at_most("distance of pointer-chase at 16 KiB from a hand-written one, 100 rounds",
                          std::abs(median(many_ratios) - 1), 0.1),
                  at_most("the same with one round of each",
                          std::abs(trimmed_mean(ours_once) / trimmed_mean(by_hand_once) - 1), 0.1),
                  at_most("one round, with its floor, against a hundredth of 100 by hand",
                          std::abs(median(once_ratios) - 1), 0.1)});
}

}  // namespace
}  // namespace rib::test

int main() {
  using namespace rib::test;
  return status_of([] {
    rib::pin_to(rib::allowed_cpus().back());
    return all_met({bracket(rib::measure_ticks_per_ns()), lanes(), chase()});
  });
}
