// How often rib compare finds a difference that is not there, and one of 25% that is.

#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

constexpr int stores = 5;

bool comparisons() {
  const Session session;
  session.write("own.toml",
                "runs = 20\n[measure]\nworkload = 'subject'\nkind = ['chase', 'sum', 'hash']\nsize = "
                "['8KiB', '128KiB']");
  session.write("fft.toml",
                "runs = 20\nrepeats = 10\n[measure]\nworkload = 'fft'\nsize = ['4KiB', '32KiB']\n"
                "[[interfere]]\nworkload = ['data-chain', 'code-chain']\naccessed = '256KiB'");
  const auto store = [](int work, int number) { return fmt::format("{}-{}.db", work, number); };
  for (int number = 0; number < stores; ++number) {
    for (const int work : {4, 5}) {
      const std::string plugin =
          build_folder() / fmt::format("tests/benchmarks/comparison_subject_{}.so", work);
      static_cast<void>(
          session.rows({"run", "own.toml", "fft.toml", "--plugin", plugin, "-o", store(work, number)}));
    }
  }

  // Every pair of stores. The FFT is the same in both builds.
  std::map<std::string, double> unchanged;
  std::map<std::string, double> changed;
  std::map<std::string, double> missed;
  for (int a = 0; a < 2 * stores; ++a) {
    for (int b = a + 1; b < 2 * stores; ++b) {
      for (CsvRow& row :
           session.rows({"compare", store(4 + a / stores, a % stores), store(4 + b / stores, b % stores)})) {
        auto& tally = a / stores != b / stores && row["experiment"] == "own" ? changed : unchanged;
        ++tally[row["verdict"]];
        ++tally["all"];
        if (&tally == &changed && row["verdict"] != "slower") ++missed[row["measure.kind"]];
      }
    }
  }
  fmt::print("{} unchanged points: {} same, {} unclear. {} changed points: {} unclear\n", unchanged["all"],
             unchanged["same"], unchanged["unclear"], changed["all"], changed["unclear"]);
  for (const auto& [kind, points] : missed)
    fmt::print("Missed for {}: {} of {}\n", kind, points, changed["all"] / 3);
  return all_met({at_most("share of unchanged points called slower or faster",
                          (unchanged["slower"] + unchanged["faster"]) / unchanged["all"], 0.05),
                  at_least("share of 25% slowdowns found", changed["slower"] / changed["all"], 0.9)});
}

}  // namespace
}  // namespace rib::test

int main() { return rib::test::status_of(rib::test::comparisons); }
