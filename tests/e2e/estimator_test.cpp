// Every command that gives a slowdown gives that of rib run's table for the same samples.

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

std::string slowdown_in(const CsvRow& row, const std::string& column = "slowdown") {
  REQUIRE(!row.at(column + "_low").empty());
  return row.at(column) + " " + row.at(column + "_low") + " " + row.at(column + "_high");
}

/// By the experiment's name, and sorted.
std::map<std::string, Words> slowdowns_in(const std::vector<CsvRow>& rows) {
  std::map<std::string, Words> slowdowns;
  for (const CsvRow& row : rows) {
    if (!row.at("slowdown_low").empty()) slowdowns[row.at("experiment")].push_back(slowdown_in(row));
  }
  for (auto& [experiment, own] : slowdowns) std::ranges::sort(own);
  return slowdowns;
}

TEST_CASE(
    "bench, explain, sensitivity, run and model give one slowdown and interval for one set of samples") {
  const Session session;
  const auto answer = [&](const std::string& command, const Words& options) {
    Words words = {command, "pointer-chase", "--set", "size=8k", "-o", command + ".db"};
    words.insert(words.end(), options.begin(), options.end());
    return session.rows(words);
  };
  const auto stored = [&](const std::string& name) {
    return slowdowns_in(session.rows({"summary", name + ".db"}));
  };

  const CsvRow bench = answer("bench", {"--runs", "3"}).at(0);
  CHECK(stored("bench").at("pointer-chase when lukewarm") == Words{slowdown_in(bench, "lukewarm_slowdown")});
  CHECK(stored("bench").at("pointer-chase when cold") == Words{slowdown_in(bench, "cold_slowdown")});

  const CsvRow total = answer("explain", {}).at(0);
  CHECK(stored("explain").at("pointer-chase explained when lukewarm") == Words{slowdown_in(total)});

  const std::string curve = "pointer-chase under data trashing";
  const Words of_sensitivity =
      slowdowns_in(answer("sensitivity", {"--runs", "3", "--up-to", "256k"})).at(curve);
  CHECK(of_sensitivity.size() > 2);
  CHECK(stored("sensitivity").at(curve) == of_sensitivity);
  CHECK(slowdowns_in(session.rows({"model", "sensitivity.db"})).at(curve) == of_sensitivity);

  session.write("e.toml",
                "runs = 3\n[measure]\nworkload = 'pointer-chase'\nsize = '8k'\n"
                "[[interfere]]\nworkload = 'data-chain'\naccessed = ['0', '64k', '256k']\n");
  const auto of_run = slowdowns_in(session.rows({"run", "e.toml", "-o", "run.db"}));
  CHECK(of_run.at("e").size() == 3);
  CHECK(stored("run") == of_run);
  CHECK(slowdowns_in(session.rows({"model", "run.db"})) == of_run);
}

}  // namespace
}  // namespace rib::test
