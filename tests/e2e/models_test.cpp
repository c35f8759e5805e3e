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

}  // namespace
}  // namespace rib::test
