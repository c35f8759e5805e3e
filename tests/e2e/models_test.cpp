#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

Words briefly(Words command) {
  command.insert(command.end(), {"-o", "s.db", "--up-to", "1MiB", "--runs", "2", "--repeats", "2"});
  return command;
}

TEST_CASE("rib sensitivity gives three curves, a plot and a verdict") {
  const Session session;
  const Words command = briefly({"sensitivity", "pointer-chase", "--set", "size=8k"});
  const ProcessResult result = session.rib(command);
  REQUIRE(result.status == 0);
  CHECK_THAT(result.out, Says("Warm: ") && Says("Lukewarm: ") && Says("Cold: ") && Says("sensitive"));
  CHECK_THAT(read_file(session.path("s-plots/sensitivity-pointer-chase.svg")), Says("TLB"));

  std::set<std::string> trashers;
  for (const CsvRow& row : session.rows(command)) {
    trashers.insert(row.at("interfere1.workload"));
    CHECK(row.at("measure.size") == "8192");
    CHECK(row.at("runs") == "2");  // not the earlier command's too
  }
  CHECK(trashers == std::set<std::string>{"code-chain", "data-chain", "tlb-chain"});
}

TEST_CASE("rib sensitivity gives no verdict on bad input or a broken workload") {
  const Session session;
  CHECK(session.rib(briefly({"sensitivity", "ffft"})).status == 2);
  CHECK(session.rib(briefly({"sensitivity", "fft", "--set", "interfere1.lanes=1"})).status == 2);
  CHECK(session.rib({"sensitivity", "fft", "-o", "s.db", "--up-to", "0"}).status == 2);
  CHECK_THAT(session.rib(briefly({"sensitivity", test_plugin()})).err, Says("name one"));
  CHECK(!session.has("s.db"));

  const ProcessResult result = session.rib(
      briefly({"sensitivity", "faulty", "--plugin", test_plugin(), "--set", "fault=no-interfere"}));
  CHECK(result.status == 1);
  CHECK(result.out.empty());
  CHECK_THAT(result.err, Says("no verdict on faulty: faulty never calls meter.interfere()"));
}

TEST_CASE("rib model gives a model for each other parameter, with the summary's times") {
  const Session session;
  session.write("sweep.toml",
                "runs = 2\nrepeats = 2\n[measure]\nworkload = 'pointer-chase'\nsize = ['4K', '8K']\n"
                "[[interfere]]\nworkload = 'data-chain'\naccessed = [0, '16K', '64K']\n");
  const std::vector<CsvRow> summary = session.rows({"run", "sweep.toml", "-o", "s.db"});
  const std::vector<CsvRow> rows = session.rows({"model", "s.db"});
  REQUIRE(rows.size() == 6);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    CHECK(rows[i].at("degree") == summary[i].at("interfere1.accessed"));
    for (const std::string column : {"measure.size", "ns", "ns_low", "ns_high"})
      CHECK(rows[i].at(column) == summary[i].at(column));
    CHECK(!rows[i].at("held_out_error").empty());
  }
  CHECK(rows[3].at("model") == "sweep, measure.size 8 KiB");
  CHECK(session.rib({"model", "s.db"}).out.starts_with('['));
  CHECK(session.rows({"model", "s.db", "--per-op"}).at(0).at("ns") == summary[0].at("ns_per_op"));
  CHECK(session.rows({"model", "s.db", "--degree", "measure.size"}).at(1).at("degree") == "8192");

  const std::vector<CsvRow> asked = session.rows({"model", "s.db", "--at", "32 kb", "--at", "1MiB"});
  CHECK(asked.at(0).at("basis") == "interpolated");
  CHECK(asked.at(1).at("basis") == "extrapolated");
  CHECK(asked.at(1).at("ns_high").empty());

  CHECK(session.rib({"model", "s.db", "--degree", "measure.stride"}).status == 2);
  CHECK(session.rib({"model", "s.db", "-o", "./s.db"}).status == 2);
}

TEST_CASE("rib predict runs the pair only when asked to validate") {
  const Session session;
  session.write("victim.toml", "[measure]\nworkload = 'pointer-chase'\nsize = '8K'\n");
  session.write("far/sizes.toml", "[measure]\nworkload = 'stream'\nsize = ['16K', '32K']\n");
  session.write("far/own.toml", "plugin = 'own.so'\n[measure]\nworkload = 'faulty'\n");
  std::filesystem::copy_file(test_plugin(), session.path("far/own.so"));
  Words command = {"predict", "victim.toml", "far/sizes.toml", "far/own.toml",
                   "-o",      "s.db",        "--up-to",        "8K",
                   "--runs",  "2",           "--repeats",      "1"};
  const auto pairs_run = [&] {
    return std::ranges::count_if(session.rows({"summary", "s.db"}), [](const CsvRow& row) {
      return row.at("measure.workload") == "pointer-chase" &&
             !row.at("interfere1.workload").ends_with("-chain");
    });
  };
  std::vector<CsvRow> rows = session.rows(command);
  REQUIRE(rows.size() == 3);
  CHECK(rows[1].at("victim") == "victim");
  CHECK(rows[1].at("neighbour") == "sizes size=32 KiB");
  CHECK(rows[2].at("neighbour") == "own");
  for (const CsvRow& row : rows) {
    CHECK(std::stod(row.at("predicted_low")) <= std::stod(row.at("predicted")));
    CHECK(std::stod(row.at("predicted")) <= std::stod(row.at("predicted_high")));
    CHECK(row.at("measured").empty());
  }
  CHECK(pairs_run() == 0);

  command.insert(command.end(), {"--validate", "--together"});
  rows = session.rows(command);
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].at("neighbour") == "sizes + own size=16 KiB");
  CHECK(std::stod(rows[0].at("predicted")) / std::stod(rows[0].at("measured")) ==
        Approx(1 + std::stod(rows[0].at("error"))));
  CHECK(pairs_run() == 2);
}

TEST_CASE("rib predict gives a reason, and no number, for a neighbour that fails") {
  const Session session;
  session.write("victim.toml", "[measure]\nworkload = 'pointer-chase'\n");
  session.write("bad.toml", "[measure]\nworkload = 'faulty'\nfault = ['throw', 'none']\n");
  CHECK_THAT(session.rib({"predict", "victim.toml", "bad.toml", "-o", "s.db"}).err, Says("bad.toml:2"));
  CHECK(!session.has("s.db"));
  const ProcessResult result =
      session.rib({"predict", "victim.toml", "bad.toml", "-o", "s.db", "--plugin", test_plugin(), "--up-to",
                   "8K", "--runs", "1", "--repeats", "1", "--format", "csv"});
  CHECK(result.status == 1);
  const std::vector<CsvRow> rows = parse_csv(result.out);
  CHECK(rows.at(0).at("predicted").empty());
  CHECK(rows.at(0).at("reason") == "thrown on purpose");
  CHECK(!rows.at(1).at("predicted").empty());
  CHECK_THAT(rows.at(1).at("flags"), Says("one-run"));
}

}  // namespace
}  // namespace rib::test
