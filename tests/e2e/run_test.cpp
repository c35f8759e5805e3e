// An experiment file goes in; tables, pictures and pages come out.

#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "platform/affinity.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

const std::string small = R"(name = "Small"
runs = 2
repeats = 4
[measure]
workload = "fft"
size = ["1KiB", 100]
[[interfere]]
workload = ["data-chain", "code-chain"]
allocated = "64KiB"
)";

std::set<std::string> distinct(const std::vector<CsvRow>& rows, const std::string& column) {
  std::set<std::string> values;
  for (const CsvRow& row : rows) values.insert(row.at(column));
  return values;
}

TEST_CASE("a run gives a summary, samples, pictures and a page, and running again appends", "[sanitized]") {
  const Session session;
  session.write("small.toml", small);
  std::vector<CsvRow> rows = session.rows({"run", "small.toml", "-o", "new folder/s.db"});
  REQUIRE(rows.size() == 4);
  CHECK(rows[0]["status"] + " " + rows[0]["runs"] + " " + rows[0]["samples"] == "ok 2 8");
  CHECK(std::stod(rows[0]["slowdown_low"]) < std::stod(rows[0]["slowdown_high"]));
  CHECK(rows[1]["interfere1.jump"] == "direct");
  CHECK(rows[2]["status"] + ": " + rows[2]["reason"] == "skipped: fft: size must be a multiple of 16 B");

  CHECK(session.rows({"run", "small.toml", "-o", "new folder/s.db", "--runs", "1"})[0]["runs"] == "3");
  const std::vector<CsvRow> samples = session.rows({"export", "new folder/s.db"});
  CHECK(samples.size() == 2 * 3 * 4 * 3);
  CHECK(distinct(samples, "role") == std::set<std::string>{"measured", "baseline", "idle"});
  CHECK(session.query("new folder/s.db", "SELECT count(DISTINCT seed) FROM measurement WHERE core_ghz > 0") ==
        "6");

  CHECK(session.rib({"plot", "new folder/s.db", "-o", "plots", "--format", "png"}).out ==
        "plots/small.png\n");
  CHECK(read_file(session.path("plots/small.png")).substr(1, 3) == "PNG");
  std::filesystem::remove(session.path("plots/small.png"));
  // In an ASCII locale gnuplot warns of its own degree sign.
  CHECK(run_process({"env", "LC_ALL=C.UTF-8", "gnuplot", "small.gp"}, {}, session.path("plots")).err.empty());
  CHECK(session.has("plots/small.png"));

  CHECK(session.rib({"report", "new folder/s.db", "-o", "r.html"}).status == 0);
  CHECK_THAT(read_file(session.path("r.html")),
             Says("Summary") && Says("data:image/svg+xml") && Says("2 rows skipped"));
  CHECK(session.rib({"report", "new folder/s.db", "-o", "new folder/s.db"}).status == 2);
}

TEST_CASE("a file can leave the caches off an axis in bytes") {
  const Session session;
  session.write("e.toml", "runs = 1\nrepeats = 1\n[measure]\nworkload = 'stream'\nsize = ['1KiB', '1MiB']");
  const Words machine = {
      "HWLOC_THISSYSTEM=1",
      "HWLOC_SYNTHETIC=l1d:" + std::to_string(allowed_cpus().back() + 1) + "(size=32768) pu:1"};
  for (const std::string marks : {"true", "No"}) {
    REQUIRE(session.rib({"run", "e.toml", "-o", marks + ".db", "--set", "plot.cache_marks=" + marks}, machine)
                .status == 0);
    REQUIRE(session.rib({"plot", marks + ".db", "-o", marks}).status == 0);
  }
  CHECK_THAT(read_file(session.path("true/e.svg")), Says("L1d"));
  CHECK_THAT(read_file(session.path("No/e.svg")), !Says("L1d"));
}

TEST_CASE("each run is a fresh pinned process that neither writes nor faults between samples") {
  const Session session;
  session.write("spy.toml",
                "runs = 3\nrepeats = 3000\n[measure]\nworkload = 'spy'\n[[interfere]]\nworkload = "
                "'data-chain'\naccessed = 4096");
  REQUIRE(session.rib({"run", "spy.toml", "--plugin", test_plugin(), "-o", "s.db"}).status == 0);
  const auto query = [&](const std::string& sql) { return session.query("s.db", sql); };
  CHECK(query("SELECT count(DISTINCT process) || ' ' || max(cpus) FROM samples") == "3 1");
  const std::string faults =
      "SELECT max(n) FROM (SELECT max(faults) - min(faults) AS n FROM samples GROUP BY run)";
  // Now and then the kernel moves a page, and the process faults. A fault of RIB's own comes in every batch.
  if (query(faults) != "0") {
    const Session again;
    REQUIRE(again.rib({"run", session.path("spy.toml"), "--plugin", test_plugin(), "-o", "s.db"}).status ==
            0);
    CHECK(again.query("s.db", faults) == "0");
  }
  CHECK(query("SELECT max(n) FROM (SELECT max(writes) - min(writes) AS n FROM samples GROUP BY run)") == "0");

  // What the first run chose to keep reaches every later one, and another store on this machine.
  CHECK(query("SELECT count(DISTINCT first_process) FROM samples") == "1");
  CHECK(session.rows({"run", "spy.toml", "--plugin", test_plugin(), "-o", "t.db", "--runs", "1", "--repeats",
                      "1"})[0]["first_process"] == query("SELECT min(first_process) FROM samples"));
}

TEST_CASE("rib stays on the CPUs that it is given, and records which") {
  const Session session;
  session.write("e.toml", "runs = 1\n[measure]\nworkload = 'empty'");
  const std::string cpu = std::to_string(allowed_cpus().front());
  REQUIRE(session.rib({"run", "e.toml", "-o", "s.db"}, {}, {"taskset", "-c", cpu}).status == 0);
  CHECK(session.query("s.db", "SELECT cpu FROM worker") == cpu);
  CHECK(session.rib({"run", "e.toml", "-o", "s.db", "--cpu", cpu + "1"}, {}, {"taskset", "-c", cpu}).status ==
        2);
}

TEST_CASE("edits and machines stay apart, and every experiment's columns appear") {
  const Session session;
  session.write("all/a.toml", small);
  session.write("all/b.TOML", "runs = 1\n[measure]\nworkload = 'page-chase'");
  const Words run = {"run", "all/a.toml", "-o", "s.db", "--runs", "1"};
  REQUIRE(session.rib({"run", "all", "-o", "s.db"}).status == 0);
  REQUIRE(session.rib(run, {"RIB_MACHINE=elsewhere"}).status == 0);
  session.write("all/a.toml", replace_all(small, "64KiB", "32KiB"));
  CHECK_THAT(session.rib(run).err, Says("kept apart"));

  const std::vector<CsvRow> rows = session.rows({"summary", "s.db"});
  CHECK(rows.size() == 13);
  CHECK(distinct(rows, "variant").size() == 3);
  CHECK(distinct(rows, "machine").size() == 2);
  CHECK(distinct(rows, "measure.pages") == std::set<std::string>{"", "64"});
  CHECK(session.query("s.db", "SELECT count(*) FROM samples WHERE \"measure.pages\" = 64") == "20");
  CHECK(session.rib({"summary", "s.db", "--format", "json"}, {"LC_ALL=de_DE.UTF-8"}).out ==
        session.rib({"summary", "s.db", "--format", "json"}).out);
}

TEST_CASE("bad input is refused with status 2 before anything is written") {
  const Session session;
  session.write("good.toml", small);
  session.write("typo.toml", replace_all(small, "allocated", "alocated"));
  session.write("huge.toml", small + "#" + std::string(1 << 20, 'x'));
  session.write("greedy.toml", replace_all(small, "64KiB", "900TiB"));
  session.write("notes.txt", "precious");
  const std::vector<std::pair<Words, std::string>> cases = {
      {{"run", "good.toml", "typo.toml", "-o", "s.db"}, "typo.toml:9: 'alocated'"},
      {{"run", "huge.toml", "-o", "s.db"}, "over 1 MiB"},
      {{"run", "/dev/zero", "-o", "s.db"}, "over 1 MiB"},
      {{"run", "greedy.toml", "-o", "s.db"}, "greedy.toml:9: a point needs"},
      {{"run", "fft3", "-o", "s.db"}, "did you mean 'fft.3'?"},
      {{"run", "good.toml", "-o", "notes.txt"}, "not a RIB store"},
      {{"run", "good.toml", "-o", "notes.txt/s.db"}, "is not a folder"},
      {{"run", "good.toml", "-o", "/proc/s.db"}, "cannot write"},
      {{"run", "good.toml", "-o", "s.db", "--budget", "8"}, "--budget: '8' is not a duration"},
      {{"run", "good.toml", "-o", "s.db", "--repeat", "8"}, "did you mean '--repeats'?"},
      {{"run", "good.toml", "-o", "s.db", "--format", "xml"}, "no format 'xml'"},
      {{"run", "good.toml", "-o", "s.db", "--set", "plot.x=size"}, "the experiment has no 'size'"},
      {{"run", "good.toml", "-o", "s.db", "--plugin", build_folder() / "tests/rib_stale_plugin.so"},
       "rebuild it"},
      {{"run", "good.toml", "-o", "s.db", "--plugin", test_plugin(), "--set", "interfere2.workload=faulty",
        "--set", "interfere2.mark=good.toml"},
       "would overwrite an input"},
      {{"merge", "notes.txt", "-o", "s.db"}, "not a RIB store"},
      {{"summary", "s.db"}, "No such file"},
      {{"sumary"}, "did you mean 'summary'?"}};
  for (const auto& [arguments, message] : cases) {
    const ProcessResult result = session.rib(arguments);
    CHECK_THAT(result.err, Says(message));
    CHECK(result.status == 2);
    CHECK(result.out.empty());
  }
  CHECK(!session.has("s.db"));
  CHECK(read_file(session.path("notes.txt")) == "precious");
}

TEST_CASE("a dry run lists the points with memory and time, and writes nothing") {
  const Session session;
  session.write("small.toml", small);
  std::vector<CsvRow> rows =
      session.rows({"run", "small.toml", "--dry-run", "--set", "interfere1.allocated=1MiB"});
  REQUIRE(rows.size() == 4);
  CHECK(std::stod(rows[0]["memory_bytes"]) > 1 << 20);
  CHECK(std::stod(rows[0]["estimated_ns"]) > 0);
  CHECK(rows[3]["status"] == "skipped");
  CHECK_THAT(session.rib({"run", "small.toml", "--dry-run"}).out, Says("2 points and 2 skipped, 48 samples"));
  CHECK(!session.has("results"));
}

TEST_CASE("a dry run needs no folder that it could write, and a path may begin at the home folder") {
  const Session session;
  session.write("home/text", "some text");
  session.write("e.toml", "[measure]\nworkload = 'lzw'\ninput = '~/text'");
  const Words home = {"HOME=" + session.path("home").native()};
  for (const Words& more : {Words{}, Words{"--set", "measure.input=~/text"}}) {
    Words command = {"run", "e.toml", "--dry-run", "-o", "/proc/s.db"};
    command.insert(command.end(), more.begin(), more.end());
    CHECK(session.rows(command, home).at(0).at("measure.input") ==
          std::filesystem::canonical(session.path("home/text")));
  }
}

TEST_CASE("a dry run of many points calls constant only what is") {
  const Session session;
  // Of 79 x 2 points, the evenly spread ones might all have the same pattern.
  session.write("many.toml",
                "[measure]\nworkload = 'pointer-chase'\nsize = {from = 64, to = '5056', step = 64}\n"
                "pattern = ['random', 'linear']\nrounds = 7\n");
  CHECK_THAT(session.rib({"run", "many.toml", "--dry-run"}).out,
             Says("rounds 7") && Says("linear") && Says("random") && !Says("pattern random"));
}

TEST_CASE("without gnuplot, measuring and the page still work") {
  const Session session;
  session.write("small.toml", small);
  const Words bare = {"PATH=/nowhere"};
  CHECK(session.rib({"run", "small.toml", "-o", "s.db"}, bare).status == 0);
  const ProcessResult plot = session.rib({"plot", "s.db", "-o", "plots"}, bare);
  CHECK(plot.status == 1);
  CHECK_THAT(plot.err, Says("gnuplot-nox"));
  CHECK(session.has("plots/small.gp"));
  CHECK(session.rib({"report", "s.db"}, bare).status == 0);
  CHECK_THAT(read_file(session.path("s.html")), Says("No pictures") && Says("<table>"));
}

TEST_CASE("compare sets the exit status only for a sure slowdown") {
  const Session session;
  session.write("e.toml", "runs = 3\nrepeats = 3\n[measure]\nworkload = 'empty'");
  REQUIRE(session.rib({"run", "e.toml", "-o", "old.db"}).status == 0);
  std::filesystem::copy(session.path("old.db"), session.path("new.db"));
  for (const auto& [store, ticks] : CsvRow{{"old.db", "100000"}, {"new.db", "120000"}}) {
    static_cast<void>(session.query(store, "UPDATE sample SET ticks = " + ticks));
  }
  CsvRow row = session.rows({"compare", "old.db", "new.db"}).at(0);
  CHECK(row["ratio"] + " " + row["verdict"] == "1.2 slower");
  CHECK(session.rows({"compare", "old.db", "old.db"}).at(0)["verdict"] == "same");
  CHECK(session.rib({"compare", "old.db", "new.db", "--fail-above", "5%"}).status == 1);
  CHECK(session.rib({"compare", "old.db", "new.db", "--fail-above", "25%"}).status == 0);
  CHECK(session.rib({"compare", "new.db", "old.db", "--fail-above", "5%"}).status == 0);
}

}  // namespace
}  // namespace rib::test
