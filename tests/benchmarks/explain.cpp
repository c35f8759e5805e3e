// Whether rib explain finds planted causes, and only those.
//
//   explain [--trials N] [TARGET...]     without a target, all of them

#include <functional>
#include <map>

#include "base/text.hpp"
#include "tests/benchmarks/explain_targets.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

class Bench {
 public:
  explicit Bench(int trials) : trials_(trials) {}

  bool finds(const std::string& cause, int size) {
    if (cause == "vector-units" && !vector_units_sleep(size))
      return finds_no_other(trials_of(cause, size), cause);
    return cause == "nothing" ? finds_nothing(trials_of(cause, size))
                              : finds_cause(trials_of(cause, size), cause);
  }

  bool splits(const std::string& first, const std::string& second, int size) {
    return splits_causes(trials_of(fmt::format("{}+{}", first, second), size),
                         {{first, trials_of(first, size)}, {second, trials_of(second, size)}});
  }

  /// Both have intervals of 95%.
  bool agrees() {
    const std::string trasher = "[[interfere]]\nworkload = 'data-chain'\nallocated = '2M'\naccessed = '2M'\n";
    session_.write("after.toml", trasher);
    int agreeing = 0;
    for (int i = 0; i < trials_; ++i) {
      const std::string workload = i % 2 == 0 ? "data" : "code";
      session_.write("plain.toml",
                     fmt::format("runs = 8\nrepeats = 12\nplugin = '{}'\n[measure]\nworkload = '{}'\n{}",
                                 plugin(), workload, trasher));
      const ExplainTrial trial = explain(plugin() + ":" + workload, {"--after", "after.toml"});
      const CsvRow plain = fresh_rows({"run", "plain.toml"}).at(0);
      const auto slowdown = [&](const std::string& column) {
        return 1 + trial.figure("total", column) / trial.figure("total", "warm_ns");
      };
      fmt::print("    {:.2f} to {:.2f}; ordinary {:.4} to {:.4}\n", slowdown("extra_ns_low"),
                 slowdown("extra_ns_high"), plain.at("slowdown_low"), plain.at("slowdown_high"));
      agreeing += slowdown("extra_ns_low") <= std::stod(plain.at("slowdown_high")) &&
                  slowdown("extra_ns_high") >= std::stod(plain.at("slowdown_low"));
    }
    return at_least("trials whose intervals overlap", agreeing, trials_ - misses());
  }

 private:
  static std::string plugin() { return build_folder() / "tests/benchmarks/explain_subjects.so"; }
  [[nodiscard]] int misses() const { return misses_in(static_cast<std::size_t>(trials_)); }

  std::vector<CsvRow> fresh_rows(Words command) {
    std::filesystem::remove(session_.path("e.db"));
    command.insert(command.end(), {"-o", "e.db"});
    return session_.rows(command);
  }

  ExplainTrial explain(const std::string& subject, Words options) {
    options.insert(options.begin(), {"explain", subject});
    ExplainTrial trial{fresh_rows(options)};
    fmt::print("    {:.0f} ns + {:.0f}:", trial.figure("total", "warm_ns"),
               trial.figure("total", "extra_ns"));
    for (const CsvRow& row : trial.rows) {
      if (row.at("kind") == "cause") fmt::print(" {} {:.2f}", row.at("name"), std::stod(row.at("share")));
    }
    fmt::print("\n");
    std::fflush(stdout);
    return trial;
  }

  const std::vector<ExplainTrial>& trials_of(const std::string& workload, int size) {
    std::vector<ExplainTrial>& trials = known_[{workload, size}];
    while (std::ssize(trials) < trials_)
      trials.push_back(explain(plugin() + ":" + workload, {"--set", fmt::format("size={}", size)}));
    return trials;
  }

  /// They do so only on some CPUs. Another study decides that, so that the target does not depend on the
  /// result.
  bool vector_units_sleep(int size) {
    const CsvRow row =
        fresh_rows({"bench", plugin() + ":vector-units", "--set", fmt::format("size={}", size)}).at(0);
    const bool sleep = std::stod(row.at("lukewarm_slowdown_low")) > 1 + least_slowdown;
    fmt::print("    rib bench gives {:.4} to {:.4}, so the cause {} be found\n",
               row.at("lukewarm_slowdown_low"), row.at("lukewarm_slowdown_high"),
               sleep ? "must" : "need not");
    return sleep;
  }

  int trials_;
  Session session_;
  std::map<std::pair<std::string, int>, std::vector<ExplainTrial>> known_;
};

bool meets_targets(Words chosen) {
  int trials = 20;
  if (chosen.size() > 1 && chosen[0] == "--trials") {
    trials = std::stoi(chosen[1]);
    chosen.erase(chosen.begin(), chosen.begin() + 2);
  }
  if (trials < 1) throw std::runtime_error("--trials: give at least 1");
  Bench bench(trials);
  std::map<std::string, std::function<bool()>> targets = {{"total", [&] { return bench.agrees(); }}};
  for (const int size : {1, 3}) {
    const std::string suffix = fmt::format("-{}", size);
    for (const std::string& cause : planted_causes)
      targets[cause + suffix] = [&bench, cause, size] { return bench.finds(cause, size); };
    targets["nothing" + suffix] = [&bench, size] { return bench.finds("nothing", size); };
  }
  targets["data+branches"] = [&] { return bench.splits("data", "branches", 1); };
  targets["code+translations"] = [&] { return bench.splits("code", "translations", 1); };
  return meets_chosen(targets, chosen);
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  return rib::test::status_of([&] { return rib::test::meets_targets({argv + 1, argv + argc}); });
}
