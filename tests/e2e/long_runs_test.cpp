// Warm times are total time over iterations. The suites give their own times, so nothing here is timed.

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

/// A benchmark `planted` whose iteration number `done`, in its process, takes `ns`.
std::string suite_taking(const std::string& ns, const std::string& options = "") {
  return R"(// rib-flags: -O0 -g0
#include <benchmark/benchmark.h>
static void planted(benchmark::State& state) {
  static long done = 0;
  for (auto _ : state) {
    for (int i = 0; i < 500; ++i) benchmark::DoNotOptimize(i);  // so that a short run has few iterations
    ++done;
    state.SetIterationTime(1e-9 * ()" +
         ns + R"());
  }
  state.SetItemsProcessed(2000);
}
BENCHMARK(planted)->UseManualTime())" +
         options + ";\n";
}

CsvRow bench(const std::string& suite) {
  const Session session;
  session.write("suite.cpp", suite);
  return session.rows({"bench", "suite.cpp", "--runs", "2", "--benchmark_filter=plant"}).at(0);
}

/// Usually 900 ns, and 2,900 ns in all.
constexpr const char* rarely_costly = "done % 20000 == 0 ? 4e7 : 900";

TEST_CASE("the warm time holds rare costly iterations") {
  const CsvRow row = bench(suite_taking(rarely_costly));
  CHECK(std::stod(row.at("warm_ns")) == Approx(2900).epsilon(0.15));
  CHECK_THAT(row.at("flags"), Says("long-runs"));
}

TEST_CASE("the warm time comes after the warm-up that a benchmark asks for") {
  const CsvRow row = bench(suite_taking("done < 60000 ? 5000 : 1000", "->MinWarmUpTime(0.5)->MinTime(0.01)"));
  CHECK(std::stod(row.at("warm_ns")) == Approx(1000).epsilon(0.01));
}

TEST_CASE("a fixed number of iterations is run whole, so that a fixed total gives the right rate") {
  const CsvRow row = bench(suite_taking("1e6", "->Iterations(2000)"));
  CHECK(row.at("iterations") == "2000");
  CHECK(std::stod(row.at("items_per_second")) == Approx(1000).epsilon(0.01));
  CHECK_THAT(row.at("flags"), !Says("long-runs"));
}

TEST_CASE("a suite with no main takes the library's options too") {
  const Session session;
  session.write("suite.cpp", suite_taking("1000"));
  CHECK(session.rows({"bench", "suite.cpp", "--runs", "1", "--main-arg=--benchmark_min_time=70x"})
            .at(0)
            .at("iterations") == "70");
}

TEST_CASE("a long run that short ones bore out does not keep the gate of compare open") {
  const Session session;
  session.write("suite.cpp", suite_taking("1e5"));
  for (const std::string store : {"a.db", "b.db"})
    REQUIRE(session.rib({"bench", "suite.cpp", "-o", store}).status == 0);
  CsvRow gates;
  for (const CsvRow& row :
       parse_csv(session.rib({"compare", "a.db", "b.db", "--fail-above", "1000%", "--format", "csv"}).out))
    gates[row.at("experiment")] = row.at("gate");
  CHECK(gates.at("suite.cpp in long runs").empty());
  CHECK(gates.at("suite.cpp when warm") == "passed");
}

TEST_CASE("compare takes the warm times of two suites for one iteration, however long their runs are") {
  const Session session;
  for (const std::string ns : {"1000", "4000"}) {
    session.write("suite.cpp", suite_taking(ns));
    REQUIRE(session.rib({"bench", "suite.cpp", "--runs", "2", "-o", ns + ".db"}).status == 0);
  }
  const std::vector<CsvRow> rows = session.rows({"compare", "1000.db", "4000.db"});
  CHECK(rows.size() == 4);
  for (const CsvRow& row : rows) {
    CHECK(std::stod(row.at("ratio")) == Approx(4).epsilon(0.02));
    CHECK(std::stod(row.at("old_ns")) == Approx(1000).epsilon(0.02));
  }
}

TEST_CASE("ab calls a change slower that is usually quicker and slower in all, with or without a gate") {
  const Session session;
  session.write("old.cpp", suite_taking("1000"));
  session.write("new.cpp", suite_taking(rarely_costly));
  for (const bool has_gate : {false, true}) {
    Words command = {"ab", "old.cpp", "new.cpp", "--under", "warm", "--budget", "60s", "--format", "csv"};
    if (has_gate) command.insert(command.end(), {"--fail-above", "5%"});
    const ProcessResult result = session.rib(command);
    INFO(result.out << result.err);
    CHECK(result.status == (has_gate ? 1 : 0));
    const CsvRow row = parse_csv(result.out).at(0);
    CHECK(row.at("verdict") == "slower");
    CHECK(std::stod(row.at("ratio")) == Approx(2.9).epsilon(0.15));
  }
}

}  // namespace
}  // namespace rib::test
