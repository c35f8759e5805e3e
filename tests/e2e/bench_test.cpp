// Google Benchmark suites, in rib bench and as subjects of the other commands.

#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

std::string planted_suite(int ns = 2000) {
  return build_folder() / "tests" / ("rib_suite_" + std::to_string(ns) + ".so");
}

/// What one run of a benchmark printed, a line each.
Words diary_of(const std::string& name) {
  const ProcessResult result =
      Session().rib({"run", planted_suite() + ":" + name, "--runs", "1", "--repeats", "30"});
  INFO(result.err);
  REQUIRE(result.status == 0);
  Words lines = split(result.err, '\n');
  std::erase_if(
      lines, [](const std::string& line) { return line != "teardown" && line.find("loop ") == line.npos; });
  REQUIRE(!lines.empty());
  return lines;
}

std::string listed_in(const Session& session, Words arguments) {
  arguments.insert(arguments.begin(), {"bench", "--list"});
  const ProcessResult result = session.rib(arguments);
  return result.status == 0 ? result.out : std::to_string(result.status) + " " + result.err;
}

TEST_CASE("a suite has the names that Google Benchmark gives it, also after a filter") {
  const Session session;
  const std::filesystem::path folder = build_folder() / "tests/benchmarks";
  for (const std::string filter : {"all", "Split.*/(3|50)$", "-[0-9]"}) {
    const ProcessResult library = run_process(
        {folder / "bench_suite_library", "--benchmark_list_tests", "--benchmark_filter=" + filter});
    CHECK(split(library.out, '\n').size() >= (filter == "all" ? 50 : 4));
    CHECK(listed_in(session, {folder / "bench_suite.so", "--filter=" + filter}) == library.out);
  }
}

TEST_CASE("every benchmark of the wide suite runs, or says why not") {
  const Session session;
  std::map<std::string, int> outcomes;
  for (const CsvRow& row : session.rows(
           {"run", build_folder() / "tests/benchmarks/bench_suite.so", "--runs", "1", "--repeats", "3"}))
    ++outcomes[row.at("status")];
  CHECK(outcomes["ok"] >= 45);
  CHECK(outcomes["skipped"] == 8);  // six for their threads, and two by their own wish
}

TEST_CASE("a suite of a later or earlier version compiles as C++11, without warnings or exceptions") {
  CHECK(listed_in(Session(), {source_folder() / "tests/plugins/later_suite.cpp", "-std=c++11", "-O0", "-Wall",
                              "-Wextra", "-Werror", "-fno-exceptions", "-fno-rtti", "-lbenchmark"}) ==
        "captured<char>/one\ncaptured<char,long>/two/-1\nHolder<int>/Read/1/2\n");
}

TEST_CASE("a benchmark's set-up and what follows its loop run once for each run") {
  const Words lines = diary_of("range_for");
  REQUIRE(lines.size() == 2);
  const Words words = split(lines[0], ' ');
  CHECK(words.at(0) == "setup,before,loop");
  CHECK(std::stoi(words.at(1)) >= 30);
  CHECK(words.at(1) == words.at(2));
  CHECK(lines[1] == "teardown");
}

TEST_CASE("a loop has as many iterations as the benchmark was told") {
  for (const std::string& line : diary_of("range_for/iterations:7")) REQUIRE(line == "before,loop 7 7");
  for (const char* const name : {"prepared", "batches"}) {
    for (const std::string& line : diary_of(name)) CHECK(split(line, ' ').at(1) == split(line, ' ').at(2));
  }
}

TEST_CASE("a pause is not timed, and interference comes after the one that prepares the work") {
  const Session session;
  session.write("e.toml", "plugin = '" + planted_suite() +
                              "'\nruns = 1\nrepeats = 5\nwarmup = 0\n[measure]\nworkload = 'paused'\n"
                              "[[interfere]]\nworkload = 'toucher'\n");
  const ProcessResult result = session.rib({"run", "e.toml", "--format", "csv"});
  CHECK_THAT(result.err, Says("met 5\n"));
  CHECK(std::stod(parse_csv(result.out).at(0).at("ns")) < 20e6);
}

TEST_CASE("bench gives planted times and counters, and the others when some benchmarks go wrong") {
  const Session session;
  const ProcessResult result = session.rib(
      {"bench", planted_suite(), "--filter", "planted|tiny|bad", "--runs", "1", "--format", "csv"},
      {"RIB_HANG_LIMIT=5s"});
  INFO(result.err);
  CHECK(result.status == 1);
  std::map<std::string, CsvRow> rows;
  for (const CsvRow& row : parse_csv(result.out)) rows[row.at("name")] = row;
  const auto number = [&](const char* name, const char* column) {
    return std::stod(rows.at(name).at(column));
  };
  for (const char* const column : {"warm_ns", "warm_single_ns", "lukewarm_ns", "cold_ns"})
    CHECK(number("planted/4/manual_time", column) == Approx(8000).epsilon(0.01));
  CHECK(number("planted/4/manual_time", "items_per_second") == Approx(10 / 8e-6).epsilon(0.01));
  CHECK(number("planted/4/manual_time", "counter.plain") == 7);
  CHECK(number("planted/4/manual_time", "counter.each") == Approx(3));
  CHECK(number("planted/4/manual_time", "counter.seconds") == Approx(8e-6).epsilon(0.01));
  CHECK(rows.at("planted/4/manual_time").at("label") == "a \"label\"");
  CHECK(number("tiny", "iterations") > 1000);
  CHECK_THAT(result.err, Says("planted takes 2.00 us times N") && !Says("planted/1/manual_time, "));

  const auto outcome = [&](const char* name) {
    return rows.at(name).at("status") + " " + rows.at(name).at("reason");
  };
  CHECK_THAT(outcome("bad/crash"), Says("failed") && Says("Aborted"));
  CHECK_THAT(outcome("bad/hang"), Says("failed"));
  CHECK(outcome("bad/throw") == "failed planted exception");
  CHECK(outcome("bad/error") == "skipped error: planted error");
  CHECK(outcome("bad/skip") == "skipped planted skip");
  CHECK_THAT(outcome("bad/threads/threads:2"), Says("skipped") && Says("2 threads"));
  CHECK_THAT(outcome("bad/no loop"), Says("failed") && Says("without running its loop"));
  CHECK(rows.at("bad/crash").at("warm_ns").empty());
  CHECK_THAT(result.err, Says("Plot: "));
  CHECK_THAT(session.rib({"summary", "results/rib.db", "--answers"}).out, Says("planted skip"));
}

TEST_CASE("bench writes the document of Google Benchmark") {
  const ProcessResult result = Session().rib(
      {"bench", planted_suite(), "--filter", "planted|bad/error", "--runs", "1", "--format", "google-json"});
  INFO(result.err);
  const nlohmann::json document = nlohmann::json::parse(result.out);
  CHECK(document.at("context").at("num_cpus").get<int>() >= 1);
  const nlohmann::json& entries = document.at("benchmarks");
  REQUIRE(entries.size() == 5);
  CHECK(entries[1].at("run_name") == "planted/4/manual_time");
  CHECK(entries[1].at("per_family_instance_index") == 1);
  CHECK(entries[1].at("time_unit") == "us");
  CHECK(entries[1].at("real_time").get<double>() == Approx(8).epsilon(0.01));
  CHECK(entries[1].at("cold_ns").get<double>() == Approx(8000).epsilon(0.01));
  CHECK(entries[2].at("error_message") == "planted error");
  CHECK(entries[3].at("name") == "planted_BigO");
  CHECK(entries[3].at("big_o") == "N");
}

TEST_CASE("ab pairs the benchmarks of two builds by name, and compares one iteration of each") {
  const std::vector<CsvRow> rows = Session().rows(
      {"ab", planted_suite(), planted_suite(3000), "--filter", "planted", "--under", "warm", "--runs", "8"});
  REQUIRE(rows.size() == 2);
  CHECK(rows[1].at("name") == "planted/4/manual_time");
  CHECK(std::stod(rows[1].at("reference_ns")) == Approx(8000).epsilon(0.01));
  for (const CsvRow& row : rows) CHECK(std::stod(row.at("ratio")) == Approx(1.5).epsilon(0.01));
}

TEST_CASE("a suite is built of several sources and flags, and its main gets arguments") {
  const Session session;
  session.write("include/name.h", "extern \"C\" const char* name(void);\n");
  session.write("name.c", "const char* name(void) { int new = 0; return &NAME[new]; }\n");
  session.write("main.cc", R"(#include <benchmark/benchmark.h>
#include "name.h"
int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (argc != 2) return 3;
  benchmark::RegisterBenchmark(std::string(name()) + argv[1], [](benchmark::State&) {});
  benchmark::RunSpecifiedBenchmarks();
})");
  CHECK(listed_in(session, {"main.cc", "name.c", "-I", "include", "--main-arg", "::b c", "--", "-O0",
                            "-DNAME=\"a\""}) == "a::b c\n");
}

TEST_CASE("the arguments of a suite's main are not in a subject's environment, and do not come from rib's") {
  const Session session;
  session.write("main.cc", R"(#include <benchmark/benchmark.h>
#include <cstdlib>
int main(int argc, char** argv) {
  if (std::getenv("RIB_MAIN_ARGS") != nullptr) return 3;
  benchmark::Initialize(&argc, argv);
  benchmark::RegisterBenchmark(argc > 1 ? argv[1] : "none", [](benchmark::State&) {});
  benchmark::RunSpecifiedBenchmarks();
})");
  CHECK(listed_in(session, {"main.cc", "--main-arg", "given"}) == "given\n");
  CHECK(session.rib({"bench", "--list", "main.cc"}, {"RIB_MAIN_ARGS=stray"}).out == "none\n");

  session.write("e.toml",
                "runs = 1\nrepeats = 1\n[measure]\nworkload = 'command'\nshell = true\nline = 'env >seen'\n");
  REQUIRE(session.rib({"run", "e.toml", "--main-arg", "given"}).status == 0);
  CHECK(read_file(session.path("seen")).find("RIB_MAIN_ARGS") == std::string::npos);
}

TEST_CASE("bench refuses what it cannot run, with the cause") {
  const Session session;
  session.write("broken.cpp", "int value = undeclared_name;\n");
  CHECK_THAT(listed_in(session, {"broken.cpp"}),
             Says("2 rib") && Says("broken.cpp:1") && Says("undeclared_name"));
  CHECK_THAT(listed_in(session, {planted_suite(), "--filter", "absent"}),
             Says("2 rib") && Says("no name matches 'absent'") && Says("planted/1/manual_time"));
  CHECK_THAT(listed_in(session, {planted_suite(), "--filter", "(a"}), Says("not a regular expression"));
  CHECK_THAT(listed_in(session, {planted_suite() + ":tinny"}), Says("did you mean 'tiny'"));
  CHECK_THAT(listed_in(session, {planted_suite(), "--set", "size=1"}), Says("no workload here has that"));
  CHECK_THAT(listed_in(session, {build_folder() / "tests/benchmarks/bench_suite.so", "--main-arg", "odd"}),
             Says("main that returned 1"));
  CHECK(!session.has("results"));
}

TEST_CASE("the document has repetitions with their aggregates, and no time of 0 for what RIB skips") {
  const Session session;
  session.write("suite.cpp", R"(// rib-flags: -O0 -g0
#include <benchmark/benchmark.h>
static void f(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(1e-4); }
BENCHMARK(f)->UseManualTime()->Iterations(100)->Repetitions(3);
BENCHMARK(f)->Threads(4);
)");
  const ProcessResult result =
      session.rib({"bench", "suite.cpp", "--repeats", "1", "--format", "google-json"});
  CHECK_THAT(result.err, Says("Skipped: f/threads:4"));
  const nlohmann::json entries = nlohmann::json::parse(result.out).at("benchmarks");
  REQUIRE(entries.size() == 7);
  CHECK(entries[2].at("repetition_index") == 2);
  CHECK(entries[2].at("repetitions") == 3);
  CHECK(entries[3].at("name") == "f/iterations:100/repeats:3/manual_time_mean");
  CHECK(entries[4].at("real_time").get<double>() == Approx(1e5).epsilon(0.01));
  CHECK(entries[6].at("aggregate_unit") == "percentage");
}

TEST_CASE("a filter that a backtracking matcher would never finish is answered") {
  CHECK_THAT(Session().rib({"bench", planted_suite(), "--list", "--filter", "((((.*)*)*)*)*z"}).err,
             Says("no name matches"));
}

}  // namespace
}  // namespace rib::test
