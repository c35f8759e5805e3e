// Users' code runs only in workers, and neither points nor workloads reach one another.

#include "base/files.hpp"
#include "platform/affinity.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

ProcessResult run_unruly(const Session& session, const std::string& misbehaviour) {
  session.write("e.toml", "runs = 2\nrepeats = 1\n[measure]\nworkload = 'unruly'\n");
  return session.rib({"run", "e.toml", "-o", "s.db", "--plugin",
                      build_folder() / "tests/rib_unruly_plugin.so", "--format", "csv"},
                     {"UNRULY=" + misbehaviour, "RIB_HANG_LIMIT=3s"});
}

TEST_CASE("a plug-in that prints or changes folder while it is loaded or planned has no effect",
          "[sanitized]") {
  const std::string misbehaviour = GENERATE("load:print", "load:chdir", "needs:print", "needs:chdir");
  const Session session;
  const ProcessResult result = run_unruly(session, misbehaviour);
  CHECK(result.status == 0);
  CHECK(result.out.starts_with("experiment,"));
  CHECK(parse_csv(result.out).at(0).at("runs") == "2");
  CHECK(session.has("s.db"));
}

TEST_CASE("a plug-in that exits, aborts or hangs while it is loaded or planned is a named failure") {
  for (const auto& [misbehaviour, message] :
       CsvRow{{"load:exit", "exited with status 0 while it was loaded"},
              {"load:abort", "crashed: Aborted (signal 6) while it was loaded"},
              {"load:hang", "hangs while it was loaded"},
              {"needs:exit", "unruly: exited with status 0 in its needs"},
              {"needs:abort", "unruly: crashed: Aborted (signal 6) in its needs"},
              {"needs:hang", "unruly: hangs in its needs"}}) {
    const Session session;
    const ProcessResult result = run_unruly(session, misbehaviour);
    CHECK(result.status == 2);
    CHECK_THAT(result.err, Says(message));
    CHECK(!session.has("s.db"));
  }
}

TEST_CASE("a static destructor that hangs or aborts costs no run") {
  const std::string misbehaviour = GENERATE("unload:hang", "unload:abort");
  const Session session;
  const ProcessResult result = run_unruly(session, misbehaviour);
  CHECK(result.status == 0);
  CHECK(parse_csv(result.out).at(0).at("runs") == "2");
}

TEST_CASE("each run of each point has a process of its own") {
  const Session session;
  session.write("e.toml",
                "runs = 2\nrepeats = 1\n[measure]\nworkload = 'spy'\n[[interfere]]\nworkload = "
                "'stream'\nsize = [64, 128, 256]");
  REQUIRE(session.rib({"run", "e.toml", "--plugin", test_plugin(), "-o", "s.db"}).status == 0);
  CHECK(session.query("s.db", "SELECT count(DISTINCT process) FROM samples") == "6");
}

TEST_CASE("a workload finds malloc as a program of its own would, whatever trasher is set up beside it") {
  const Session session;
  session.write("e.toml",
                "runs = 1\nrepeats = 1\n[measure]\nworkload = 'allocator'\n"
                "[[interfere]]\nworkload = ['data-chain', 'code-chain']\naccessed = [0, '3M', '8M']");
  for (const CsvRow& row : session.rows({"run", "e.toml", "--plugin", test_plugin(), "-o", "s.db"}))
    CHECK(std::stod(row.at("mapped_bytes")) >= 256 * 1024);
}

TEST_CASE("each workload keeps its own floating-point mode") {
  const Session session;
  session.write("fast.cpp", R"(// rib-flags: -Ofast
      #include <cfenv>
      #include <rib/workload.hpp>
      struct Fast : rib::Workload {
        explicit Fast(const rib::Setup&) {}
        void run(rib::Meter&) override { std::fesetround(FE_UPWARD); }
      };
      RIB_REGISTER(Fast, "fast", "");)");
  session.write(
      "e.toml",
      "runs = 1\nplugin = 'fast.cpp'\n[measure]\nworkload = 'arithmetic'\n[[interfere]]\nworkload = 'fast'");
  REQUIRE(
      session
          .rib({"run", "e.toml", "--plugin", build_folder() / "tests/rib_mistakes_plugin.so", "-o", "s.db"})
          .status == 0);
  CHECK(session.query("s.db", "SELECT min(ordinary) || ' in ' || count(*) FROM samples") == "1 in 60");
}

TEST_CASE("an input file that is replaced in mid-batch stops it, and no run of the new contents is kept") {
  const Session session;
  session.write("text", "old");
  session.write("e.toml",
                "runs = 9\nrepeats = 1\n[measure]\nworkload = 'faulty'\nfault = 'third-edits'\ninput = "
                "'text'\nmark = 'mark'");
  const ProcessResult result = session.rib({"run", "e.toml", "--plugin", test_plugin(), "-o", "s.db"});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, Says("text was replaced during the measurement"));
  CHECK(session.rows({"summary", "s.db"}).at(0).at("runs") == "2");
}

CsvRow run_mistake(const Session& session, const std::string& kind, const Words& more = {}) {
  session.write("e.toml", "runs = 4\n[measure]\nworkload = 'mistake'\nkind = '" + kind + "'");
  Words command = {"run", "e.toml", "--plugin", build_folder() / "tests/rib_mistakes_plugin.so",
                   "-o",  "s.db"};
  command.insert(command.end(), more.begin(), more.end());
  return session.rows(command).at(0);
}

TEST_CASE("common mistakes are flagged") {
  for (const auto& [kind, flag] :
       CsvRow{{"segments", "near-floor"},
              {"stalls", "skewed"},
              {"grows", "drifting"},
              {"threads", allowed_cpus().size() > 1 ? "several-cpus" : "threads-share-cpu"},
              {"invariant", "few-cycles"}}) {
    INFO(kind);
    CHECK_THAT(run_mistake(Session(), kind).at("flags"), Says(flag));
  }
  CHECK_THAT(run_mistake(Session(), "hidden").at("flags"),
             !Says("few-cycles") && !Says("threads") && !Says("near-floor"));
}

TEST_CASE("threads that can only take turns on the one allowed CPU are flagged") {
  const ProcessResult result =
      Session().rib({"run", build_folder() / "tests/rib_mistakes_plugin.so:mistake", "--set",
                     "measure.kind=threads", "--runs", "4", "--format", "csv"},
                    {}, {"taskset", "-c", std::to_string(allowed_cpus().back())});
  CHECK_THAT(parse_csv(result.out).at(0).at("flags"), Says("threads-share-cpu"));
}

TEST_CASE("a workload gets as many CPUs as its experiment says") {
  const std::string cpus = allowed_cpus().size() > 1 ? "2" : "1";
  const Session session;
  const CsvRow row = run_mistake(session, "threads", {"--set", "cpus=" + cpus});
  CHECK(row.at("cpus") == cpus);
  CHECK_THAT(row.at("flags"), !Says("threads-share-cpu"));
  CHECK(session.query("s.db", "SELECT other_cpus FROM measurement").empty() == (cpus == "1"));
  CHECK_THAT(session.rib({"run", "quickstart", "-o", "t.db", "--set", "cpus=4000"}).err,
             Says("cpus = 4000 is more than"));
}

}  // namespace
}  // namespace rib::test
