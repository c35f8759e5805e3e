// How well real losses are found is a matter for tests/benchmarks/explain_paths.cpp. These calls plant theirs
// by the clock.

#include <algorithm>

#include "base/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

/// The budget cuts the trace short, since stepping through a spin is slow.
ProcessResult explain_by_sampling(const Session& session, const std::string& workload,
                                  const std::string& format = "table") {
  return session.rib({"explain", (build_folder() / "tests/rib_sampled_plugin.so").native() + ":" + workload,
                      "-o", "s.db", "--after", "100us", "--runs", "4", "--repeats", "15", "--budget", "12s",
                      "--folded", "f.txt", "--format", format});
}

TEST_CASE(
    "the function that loses the time is named, though it was inlined, in a short call and in a long one",
    "[alone]") {
  const Session session;
  const std::string workload = GENERATE("short", "long");
  const ProcessResult result = explain_by_sampling(session, workload, "csv");
  REQUIRE(result.status == 0);
  const std::vector<CsvRow> rows = parse_csv(result.out);
  const auto inclusive_share = [&](const std::string& name) {
    const auto row = std::ranges::find_if(rows, [&](const CsvRow& one) {
      return one.at("kind") == "function" && one.at("name").find(name) != std::string::npos;
    });
    REQUIRE(row != rows.end());
    CHECK(row->at("library") == "rib_sampled_plugin.so");
    return std::stod(row->at("inclusive_ns")) / std::stod(rows.at(0).at("extra_ns"));
  };
  CHECK(inclusive_share("Table::refill") == Approx(1).margin(0.3));
  CHECK(inclusive_share("::steady(") == Approx(0).margin(0.3));
  CHECK_THAT(result.err, Says("Begin with ") && Says("loses most is sampled.cpp:") && !Says("Sampler"));
  CHECK_THAT(read_file(session.path("f.txt")), Says("(bool);Table::refill;") && !Says("Sampler"));
  // The picture is named after the file too, so that a namesake in another file does not replace it.
  CHECK_NOTHROW(
      session.shell("grep -q Table::refill s-plots/flames-" + workload + "-in-*rib-sampled-plugin.so.svg"));
  REQUIRE(session.rib({"report", "s.db", "-o", "r.html"}).status == 0);
  CHECK_THAT(read_file(session.path("r.html")), Says("loses time"));
}

TEST_CASE("explain says what sampling found, or why it found nothing", "[alone]") {
  const auto [workload, said] = GENERATE(table<std::string, std::string>({
      {"sleeping", "made the system calls, above all "},
      {"throwing", "__cxa_throw"},
      {"polling", "would end its waits early"},
      {"handling", "it handles or blocks the signal"},
      {"blocking", "it handles or blocks the signal"},
  }));
  const ProcessResult result = explain_by_sampling(Session(), workload);
  CHECK(result.status == 0);
  CHECK_THAT(result.out, Says(said));
}

TEST_CASE("a call with nothing to explain is neither sampled nor traced", "[alone]") {
  const Session session;
  CHECK_THAT(explain_by_sampling(session, "unmoved").out,
             Says("nothing to explain:") && !Says("A call runs"));
  CHECK(session.query("s.db", "SELECT count(*) FROM experiment") == "2");
  CHECK(read_file(session.path("f.txt")).empty());
}

}  // namespace
}  // namespace rib::test
