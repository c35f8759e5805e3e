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

}  // namespace
}  // namespace rib::test
