// Probes random simulated machines, front end and prefetcher included, and holds each answer against the
// design.
//   probe_simulated [FIRST_SEED LAST_SEED [prefetcher]]
// The seeds are 1 to 200 by default. Nothing here is timed, so the machine need not be quiet.

#include "tests/benchmarks/benchmark.hpp"
#include "tests/simulator/machines.hpp"
#include "tests/simulator/truth.hpp"

namespace rib::test {
namespace {

struct Totals {
  std::size_t exact = 0;
  std::size_t ranges = 0;
  std::size_t needless_ranges = 0;
  std::size_t undetermined = 0;
  std::size_t wrong = 0;

  void add(std::uint64_t seed, const Score& score) {
    exact += score.exact;
    ranges += score.ranges;
    needless_ranges += score.needless_ranges.size();
    undetermined += score.undetermined.size();
    wrong += score.wrong.size();
    for (const std::string& text : score.wrong) fmt::print("  {}: WRONG {}\n", seed, text);
    for (const std::string& text : score.undetermined) fmt::print("  {}: {}\n", seed, text);
    for (const std::string& text : score.needless_ranges)
      fmt::print("  {}: a sharp knee as a range, {}\n", seed, text);
  }

  [[nodiscard]] bool meets_targets(std::string_view part, double least_answered = 0.95) const {
    fmt::print("{}: {} ok, {} ranges ({} of a sharp knee), {} undetermined\n", part, exact, ranges,
               needless_ranges, undetermined);
    const auto right = static_cast<double>(exact + ranges);
    return all_met({at_most("wrong values and ranges", static_cast<double>(wrong), 0),
                    at_least("share answered", right / (right + static_cast<double>(undetermined + wrong)),
                             least_answered)});
  }
};

bool benchmark(std::uint64_t first_seed, std::uint64_t last_seed, bool only_prefetcher = false) {
  Totals prefetcher;
  Totals geometry;
  Totals front_end;
  for (std::uint64_t seed = first_seed; seed <= last_seed; ++seed) {
    const Design design = random_design(seed);
    prefetcher.add(seed, score_of_prefetcher(design, seed));
    if (only_prefetcher) continue;
    const probe::Result result = probe_with_front_end(design, seed);
    geometry.add(seed, score(design, geometry_of(design), result));
    front_end.add(seed, score(design, front_end_of(design), result));
  }
  // Many of the machines have no prefetcher, or no step to find.
  const bool is_right = prefetcher.meets_targets("Prefetcher", 0);
  if (only_prefetcher) return is_right;
  return all_met({is_right, geometry.meets_targets("Geometry"), front_end.meets_targets("Front end")});
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  return rib::test::status_of([&] {
    if (argc == 1) return rib::test::benchmark(1, 200);
    if (argc != 3 && (argc != 4 || std::string_view(argv[3]) != "prefetcher"))
      throw std::runtime_error("usage: probe_simulated [FIRST_SEED LAST_SEED [prefetcher]]");
    return rib::test::benchmark(std::stoull(argv[1]), std::stoull(argv[2]), argc == 4);
  });
}
