// The gate of rib ab passes only what it measured, or what is provably unchanged.

#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

/// `body` is the loop's, in the benchmark `name`. Another benchmark stays as it is.
std::string suite_with(const std::string& name, const std::string& body) {
  return R"(// rib-flags: -O0 -g0
#include <benchmark/benchmark.h>
static void steady(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(1e-4); }
static void changed(benchmark::State& state) { for (auto _ : state) { )" +
         body + R"( } }
BENCHMARK(steady)->UseManualTime();
BENCHMARK(changed)->UseManualTime()->Name(")" +
         name + "\");\n";
}

ProcessResult gate_on(const std::string& new_suite) {
  const Session session;
  session.write("old.cpp", suite_with("parse", "state.SetIterationTime(1e-4);"));
  session.write("new.cpp", new_suite);
  return session.rib({"ab", "old.cpp", "new.cpp", "--under", "warm", "--fail-above", "5%", "--budget", "60s",
                      "--format", "markdown"});
}

TEST_CASE("the gate fails when the new side skips with an error") {
  const ProcessResult result = gate_on(suite_with("parse", R"(state.SkipWithError("wrong answer"); break;)"));
  CHECK(result.status == 1);
  CHECK_THAT(result.out, Says("wrong answer") && !Says("--budget"));
}

TEST_CASE("the gate of compare fails too when the new side skips with an error") {
  const Session session;
  for (const auto& [store, body] : {std::pair("old.db", "state.SetIterationTime(1e-4);"),
                                    {"new.db", R"(state.SkipWithError("wrong answer"); break;)"}}) {
    session.write("suite.cpp", suite_with("parse", body));
    REQUIRE(session.rib({"run", "suite.cpp", "--runs", "2", "-o", store}).status == 0);
  }
  CHECK(session.rib({"compare", "old.db", "new.db", "--fail-above", "5%"}).status == 1);
  CHECK(session.rib({"compare", "new.db", "new.db", "--fail-above", "5%"}).status != 1);
}

TEST_CASE("the gate stays open when a benchmark is renamed, and names both") {
  const ProcessResult result = gate_on(suite_with("decode", "state.SetIterationTime(4e-4);"));
  CHECK(result.status == 3);
  CHECK_THAT(result.out, Says("parse") && Says("decode"));
}

TEST_CASE("waiting for another command that has the store takes nothing from ab's budget") {
  const Session session;
  session.write("e.toml",
                "runs = 1\nrepeats = 1\n[measure]\nworkload = 'command'\nshell = true\n"
                "line = 'test -e begun || { touch begun; sleep 4; }'\n");
  const pid_t other = session.start({"run", "e.toml", "-o", "s.db"});
  wait_until([&] { return session.has("begun"); });
  const ProcessResult result = session.rib({"ab", "pointer-chase", "jump-chase", "--under", "warm",
                                            "--budget", "2s", "-o", "s.db", "--format", "csv"});
  CHECK(Session::wait_for(other) == 0);
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK(!parse_csv(result.out).at(0).at("ratio").empty());
}

TEST_CASE("equal programs in two folders are measured, since each may read files beside it") {
  const Session session;
  session.shell("mkdir old new && echo 0.0001 >old/seconds && echo 0.0004 >new/seconds");
  session.write("suite.cpp", R"(#include <benchmark/benchmark.h>
#include <fstream>
int main(int argc, char** argv) {
  double seconds = 0;
  std::ifstream(std::string(argv[0], std::string(argv[0]).rfind('/')) + "/seconds") >> seconds;
  benchmark::RegisterBenchmark("read", [=](benchmark::State& state) {
    for (auto _ : state) state.SetIterationTime(seconds);
  })->UseManualTime();
  benchmark::RunSpecifiedBenchmarks();
})");
  session.shell("c++ -shared -fPIC" + sdk_flags() + "suite.cpp -o old/s.so && cp old/s.so new/");
  CHECK(session.rib({"ab", "old/s.so", "new/s.so", "--under", "warm", "--fail-above", "5%"}).status == 1);
}

TEST_CASE("the gate passes identical builds without measuring, and says so") {
  const Session session;
  session.write(
      "old.c",
      "#include <rib/rib.h>\n#include <stdlib.h>\nstatic void f(void) { abort(); }\nRIB_FUNCTION(f)\n");
  std::filesystem::copy_file(session.path("old.c"), session.path("new.c"));
  const ProcessResult result = session.rib({"ab", "old.c", "new.c", "--fail-above", "5%"});
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK_THAT(result.out, Says("are the same code"));
}

}  // namespace
}  // namespace rib::test
