// How often and how soon rib ab finds a planted change, and how often it finds one where there is none.
//
//   ab [TARGET...]     without a target, all of them

#include <array>
#include <chrono>
#include <functional>
#include <map>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

constexpr std::size_t trials = 40;
constexpr std::size_t source_trials = 10;

struct Case {
  const char* kind;
  int entries;
  int passes;
};
/// Each kind at about 1, 7 and 40 us, on a core of 3 GHz.
constexpr std::array<Case, 9> cases = {{{"hash", 800, 1},
                                        {"chase", 4000, 1},
                                        {"sum", 4000, 16},
                                        {"hash", 4000, 1},
                                        {"chase", 4000, 6},
                                        {"sum", 3200, 1},
                                        {"hash", 4000, 8},
                                        {"chase", 700, 1},
                                        {"sum", 4000, 5}}};

class Tally {
 public:
  /// Times the whole command, into a new store.
  void add_trial(const Session& session, Words arguments, const std::string& what) {
    std::filesystem::remove(session.path("ab.db"));
    arguments.insert(arguments.end(), {"-o", "ab.db"});
    const auto start = std::chrono::steady_clock::now();
    const CsvRow row = session.rows(arguments).at(0);
    seconds_.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    ratios_.push_back(std::stod(row.at("ratio")));
    ++verdicts_[row.at("verdict")];
    fmt::print("    {:<24} {:>7.0f} ns  {:.4f} ({:.6} to {:.6})  {:>3} runs  {:5.2f} s  {} {}\n", what,
               std::stod(row.at("reference_ns")), ratios_.back(), row.at("ratio_low"), row.at("ratio_high"),
               row.at("runs"), seconds_.back(), row.at("verdict"), row.at("moved"));
    std::fflush(stdout);
  }

  double share(const std::string& verdict) {
    return verdicts_[verdict] / static_cast<double>(seconds_.size());
  }
  double share_of_changes() { return share("slower") + share("faster"); }
  [[nodiscard]] double usual_seconds() const { return median(seconds_); }
  [[nodiscard]] double most_seconds() const { return std::ranges::max(seconds_); }

  void print() const {
    fmt::print("  median ratio {:.4f}; median {:.2f} s, longest {:.2f} s;", median(ratios_), usual_seconds(),
               most_seconds());
    for (const auto& [verdict, count] : verdicts_) fmt::print(" {} {}", count, verdict);
    fmt::print("\n");
  }

 private:
  std::vector<double> seconds_;
  std::vector<double> ratios_;
  std::map<std::string, int> verdicts_;
};

/// The trials take the conditions in turn, and each condition meets every case.
Tally prebuilt_trials(int percent, const Words& conditions, const Words& options = {}) {
  const Session session;
  const auto copy = [&](int work, const std::string& name) {
    std::filesystem::copy_file(build_folder() / fmt::format("tests/benchmarks/ab_subject_{}.so", work),
                               session.path(name));
  };
  const std::string other = "a-copy-with-a-name-of-another-length.so";
  copy(100, "a.so");
  copy(percent, other);
  // What the conditions mean is measured once for a machine, and is no part of a trial.
  static_cast<void>(session.rows({"ab", "a.so", other, "--runs", "1", "--under", join(conditions, ",")}));
  Tally tally;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    const auto& [kind, entries, passes] = cases.at(trial / conditions.size() % cases.size());
    const std::string& condition = conditions[trial % conditions.size()];
    Words arguments = {"ab",
                       "a.so",
                       other,
                       "--under",
                       condition,
                       "--set",
                       fmt::format("kind={}", kind),
                       "--set",
                       fmt::format("entries={}", entries),
                       "--set",
                       fmt::format("passes={}", passes)};
    arguments.insert(arguments.end(), options.begin(), options.end());
    tally.add_trial(session, arguments, fmt::format("{} {}", kind, condition));
  }
  tally.print();
  return tally;
}

Tally moved_loop_trials(int percent) {
  constexpr std::array<std::pair<int, int>, 6> paddings = {
      {{0, 32}, {16, 48}, {16, 0}, {48, 32}, {0, 48}, {32, 16}}};
  const Session session;
  const std::string source = read_file(source_folder() / "tests/benchmarks/ab_moved_loop.cpp");
  Tally tally;
  for (std::size_t trial = 0; trial < source_trials; ++trial) {
    const auto [first, second] = paddings.at(trial % paddings.size());
    session.write("a.cpp", fmt::format("#define PADDING {}\n{}", first, source));
    session.write("b.cpp", fmt::format("#define PADDING {}\n#define WORK {}\n{}", second, percent, source));
    tally.add_trial(session, {"ab", "a.cpp", "b.cpp", "--under", "warm"},
                    fmt::format("paddings {} and {}", first, second));
  }
  tally.print();
  return tally;
}

bool finds(int percent, const std::string& condition, double least_share, double most_seconds) {
  Tally tally = prebuilt_trials(percent, {condition});
  return all_met({at_least("share found", tally.share("slower"), least_share),
                  at_most("median seconds", tally.usual_seconds(), most_seconds)});
}

const std::map<std::string, std::function<bool()>> targets = {
    {"warm-1", [] { return finds(101, "warm", 0.9, 2); }},
    {"warm-3", [] { return finds(103, "warm", 0.97, 1); }},
    {"lukewarm-5", [] { return finds(105, "lukewarm", 0.9, 10); }},
    {"copy",
     [] {
       return at_most(
           "share slower or faster",
           prebuilt_trials(100, {"warm", "lukewarm", "cold"}, {"--budget", "5s"}).share_of_changes(), 0.05);
     }},
    {"copy-warm",
     [] {
       return at_least("share same", prebuilt_trials(100, {"warm"}, {"--budget", "5s"}).share("same"), 0.8);
     }},
    {"moved",
     [] { return at_most("share slower or faster", moved_loop_trials(100).share_of_changes(), 0.1); }},
    {"moved-10", [] {
       Tally tally = moved_loop_trials(110);
       return all_met({at_least("share found", tally.share("slower"), 0.9),
                       at_most("longest, in seconds", tally.most_seconds(), 30)});
     }}};

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  return rib::test::status_of([&] {
    return rib::test::meets_chosen(rib::test::targets, {argv + 1, argv + argc});
  });
}
