// Whether rib explain finds where a call loses its time.
//
//   explain_paths [TARGET...]     without a target, all of them

#include <chrono>
#include <cmath>
#include <map>
#include <regex>

#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

// The letters are those of explain_subjects.cpp. Each cause leads in some, and `a` loses nothing.
const Words first_cases = {"a1 t1 k1 b4 c1",    "c1 b12 k1 a8 t8", "j1 a24 t8 b32 c2", "c1 a1 b1 t64 k1",
                           "a16 t256 b2 c2 k1", "b1 a1 t1 c4 k1",  "t4 j1 b1 k1 a1",   "k1 a1 t1 c1 s1",
                           "b8 a32 t16 d16 j1", "s1 d3 k1 a2 t2"};
const Words second_cases = {"t2 b6 c1 a1 k1",    "k1 t4 a4 c2 b16",  "a12 c1 b24 t16 k1", "k1 t192 a1 c1 d1",
                            "c1 a6 k1 t512 b1",  "t2 c4 k1 a1 b1",   "a2 k1 c1 j1 t8",    "c1 s1 t2 a1 k1",
                            "d24 j1 a28 b4 t32", "b1 a1 d2 t4 c1 k1"};

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class Bench {
 public:
  bool finds_parts(const Words& cases) {
    int first = 0;
    int blamed = 0;
    std::map<char, std::vector<double>> errors;
    for (const std::string& parts : cases) {
      std::map<char, std::vector<double>> losses;
      time_parts(parts, losses);
      const std::vector<CsvRow> rows = fresh({"explain", plugin() + ":parts", "--set", "parts=" + parts});
      time_parts(parts, losses);
      std::map<char, double> truth;
      double sum = 0;
      for (const auto& [letter, ticks] : losses) sum += truth[letter] = median(ticks);
      std::map<char, double> found;
      fmt::print("    {}, {:.3} us:", parts, std::stod(rows.at(0).at("warm_ns")) / 1e3);
      for (const auto& [letter, ticks] : truth) {
        found[letter] = share_of(letter, rows);
        errors[letter].push_back(100 * std::abs(found[letter] - ticks / sum));
        fmt::print("  {} {:.0f} ({:.0f})", letter, 100 * found[letter], 100 * ticks / sum);
      }
      const auto largest = [](const std::map<char, double>& all) {
        return std::ranges::max_element(all, {}, [](const auto& one) { return one.second; })->first;
      };
      fmt::print("{}\n", largest(found) == largest(truth) ? "" : "  WRONG");
      first += largest(found) == largest(truth) ? 1 : 0;
      blamed += found['a'] > 0.1 ? 1 : 0;
    }
    const auto count = static_cast<double>(cases.size());
    bool is_met =
        all_met({at_least("trials in which the costliest part is first", first, 0.95 * count),
                 at_most("trials that give over 10% to the part that loses nothing", blamed, 0.05 * count)});
    for (const auto& [letter, points] : errors)
      is_met &= at_most(fmt::format("median error of the share of {}, in points", letter), median(points), 5);
    return is_met;
  }

  /// From what a person is shown.
  bool repeats(const std::string& subject, const std::string& flags, double most_seconds) {
    const Words command = {"explain", source_folder() / subject, "--flags", flags, "-o", "e.db"};
    static_cast<void>(session_.rib({"bench", command[1], "--flags", flags, "--runs", "1", "-o",
                                    "b.db"}));  // compiles it, and finds the conditions
    std::map<std::string, int> costliest;
    std::vector<double> covered;
    std::vector<double> seconds;
    for (int i = 0; i < 5; ++i) {
      std::string out;
      seconds.push_back(seconds_of([&] { out = session_.rib(command).out; }));
      const std::regex path(R"( *(\d+)% in (.*))");
      double percent = 0;
      for (const std::string& line : split(out, '\n')) {
        std::smatch match;
        if (!std::regex_match(line, match, path)) continue;
        if (percent == 0) ++costliest[match[2]];
        if (percent == 0) fmt::print("    {:.1f} s {}\n", seconds.back(), line);
        percent += std::stod(match[1]);
      }
      covered.push_back(percent);
    }
    int agreeing = 0;
    for (const auto& [path, runs] : costliest) agreeing = std::max(agreeing, runs);
    return all_met(
        {at_least("runs that agree on the costliest path", agreeing, 5),
         at_least("least percent of the extra time on the paths shown", std::ranges::min(covered), 80),
         at_most("longest, in seconds", std::ranges::max(seconds), most_seconds)});
  }

  /// A call of milliseconds, which no trace could finish.
  bool gives_up_quickly() {
    const Words command = {"explain", source_folder() / "tests/benchmarks/suites/zlib.cpp:Compress/65536/9",
                           "--flags", "-lz",
                           "-o",      "e.db"};
    static_cast<void>(session_.rib(command));
    std::vector<double> seconds;
    seconds.reserve(5);
    int nothing = 0;
    for (int i = 0; i < 5; ++i)
      seconds.push_back(seconds_of([&] {
        nothing += session_.rib(command).out.find("nothing to explain:") != std::string::npos ? 1 : 0;
      }));
    return all_met({at_least("runs with nothing to explain", nothing, 5),
                    at_most("longest, in seconds", std::ranges::max(seconds), 5)});
  }

 private:
  static std::string plugin() { return build_folder() / "tests/benchmarks/explain_subjects.so"; }

  static double share_of(char letter, const std::vector<CsvRow>& rows) {
    for (const CsvRow& row : rows) {
      if (row.at("kind") == "function" &&
          row.at("name").find(fmt::format("part<(char){},", int{letter})) != std::string::npos)
        return std::stod(row.at("inclusive_ns")) / std::stod(rows.at(0).at("extra_ns"));
    }
    return 0;
  }

  std::vector<CsvRow> fresh(Words command) {
    std::filesystem::remove(session_.path("e.db"));
    command.insert(command.end(), {"-o", "e.db"});
    return session_.rows(command);
  }

  /// The trashing that makes a call lukewarm here, as an experiment file has it.
  const std::string& lukewarm() {
    if (!lukewarm_.empty()) return lukewarm_;
    fresh({"explain", plugin() + ":nothing", "--runs", "2"});
    const CsvRow row = session_.rows({"summary", "e.db"}).at(0);
    lukewarm_ = "[[interfere]]\nworkload = 'all-chains'\n";
    for (const std::string key : {"code", "pages", "branches", "data"})
      lukewarm_ += fmt::format("{} = {}\n", key, row.at("interfere1." + key));
    return lukewarm_;
  }

  /// Adds what each part loses in each of some runs, by the workload's own timers.
  void time_parts(const std::string& parts, std::map<char, std::vector<double>>& losses) {
    session_.write("timed.toml", fmt::format("runs = 10\nrepeats = 15\nplugin = '{}'\n[measure]\nworkload = "
                                             "'parts'\nparts = '{}'\ntimers = true\n{}",
                                             plugin(), parts, lukewarm()));
    fresh({"run", "timed.toml"});
    const std::vector<CsvRow> samples = session_.rows({"export", "e.db"});
    for (const std::string& part : split(parts, ' ')) {
      std::map<std::string, std::map<std::string, std::vector<double>>> ticks;
      for (const CsvRow& row : samples)
        ticks[row.at("run")][row.at("role")].push_back(std::stod(row.at("part_" + part.substr(0, 1))));
      for (auto& [run, arms] : ticks)
        losses[part[0]].push_back(median(arms["measured"]) - median(arms["baseline"]));
    }
  }

  Session session_;
  std::string lukewarm_;
};

bool meets_targets(const Words& chosen) {
  Bench bench;
  const auto repeats = [&](const std::string& subject, const std::string& flags, double most_seconds) {
    return [=, &bench] { return bench.repeats(subject, flags, most_seconds); };
  };
  constexpr double any_time = 60;
  return meets_chosen({{"first-parts", [&] { return bench.finds_parts(first_cases); }},
                       {"second-parts", [&] { return bench.finds_parts(second_cases); }},
                       {"sqlite", repeats("examples/sqlite_query.cpp", "-O2", 15)},
                       {"re2", repeats("tests/benchmarks/suites/re2.cpp:Capture", "-l:libre2.a", any_time)},
                       {"json", repeats("tests/benchmarks/suites/json.cpp", "-O2", any_time)},
                       {"nothing", [&] { return bench.gives_up_quickly(); }}},
                      chosen);
}

}  // namespace
}  // namespace rib::test

int main(int argc, char** argv) {
  return rib::test::status_of([&] { return rib::test::meets_targets({argv + 1, argv + argc}); });
}
