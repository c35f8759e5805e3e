#include <fmt/format.h>

#include "base/files.hpp"
#include "platform/affinity.hpp"
#include "platform/topology.hpp"
#include "store/store.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

// What a probe finds here depends on the machine and the moment; the simulated machines check that.

namespace rib::test {
namespace {

void check_status(const CsvRow& row) {
  CAPTURE(row.at("quantity"));
  if (row.at("status") != "range") {
    CHECK(row.at("status") == (row.at("measured").empty() ? "undetermined" : "ok"));
    return;
  }
  CHECK(std::stod(row.at("low")) <= std::stod(row.at("measured")));
  CHECK(std::stod(row.at("measured")) < std::stod(row.at("high")));
}

TEST_CASE("a probe gives each quantity a value or a reason, and its curves survive a merge") {
  const Session session;
  Words quantities;
  for (const CsvRow& row : session.rows({"probe", "--budget", "0.3s", "-o", "a.db"})) {
    quantities.push_back(row.at("quantity"));
    check_status(row);
    CHECK_FALSE((row.at("measured").empty() && row.at("reason").empty()));
  }
  CHECK(quantities == Words{"line_size", "l1d_size", "l1d_ways", "l1i_size", "l1i_ways", "l2_size", "l2_ways",
                            "l3_usable", "dtlb1_entries", "dtlb2_entries", "itlb1_entries", "l1d_latency",
                            "l2_latency", "l3_latency", "memory_latency", "dtlb1_miss", "dtlb2_miss"});

  REQUIRE(session.rib({"merge", "a.db", "-o", "b.db"}).status == 0);
  REQUIRE(session.rib({"plot", "b.db", "-o", "plots"}).status == 0);
  CHECK_THAT(read_file(session.path("plots/probe-size.svg")), Says("cycles a load"));
  CHECK(session.has("plots/probe-code-size.svg"));
}

TEST_CASE("the front end follows the geometry, and its curve is drawn") {
  const Session session;
  Words quantities;
  for (const CsvRow& row : session.rows({"probe", "--front-end", "--budget", "0.2s", "-o", "a.db"})) {
    quantities.push_back(row.at("quantity"));
    check_status(row);
    CHECK_FALSE((row.at("measured").empty() && row.at("reason").empty()));
  }
  REQUIRE(quantities.size() == 25);
  CHECK(Words(quantities.begin() + 17, quantities.end()) ==
        Words{"btb_entries", "branch_pattern", "itlb2_entries", "rob_entries", "l1i_fetch_bandwidth",
              "l2_fetch_bandwidth", "l3_fetch_bandwidth", "memory_fetch_bandwidth"});
  REQUIRE(session.rib({"plot", "a.db", "-o", "plots"}).status == 0);
  CHECK(session.has("plots/probe-fetch.svg"));
}

TEST_CASE("on one CPU and with no time, the costs say what they could not measure") {
  const Session session;
  const ProcessResult result = session.rib({"probe", "--costs", "--budget", "1ms", "--format", "csv"}, {},
                                           {"taskset", "-c", std::to_string(allowed_cpus().back())});
  REQUIRE(result.status == 0);
  std::map<std::string, CsvRow> rows;
  for (const CsvRow& row : parse_csv(result.out)) rows[row.at("quantity")] = row;
  CHECK_THAT(rows.at("core_to_core").at("reason"), Says("second core"));
  CHECK_THAT(rows.at("l1d_size").at("reason"), Says("--budget"));
  CHECK(rows.at("l1d_read_bandwidth").at("reason") == "needs l1d_size");
  CHECK(rows.at("major_fault").at("status") == "ok");
  CHECK(std::filesystem::is_empty(session.path()));
}

TEST_CASE("a worker can start a thread on a second core") {
  const Session session;
  session.write("a.toml", "runs = 1\nrepeats = 2\n[measure]\nworkload = 'core-to-core'\ntrips = 2\n");
  const CsvRow row = session.rows({"run", "a.toml", "-o", "a.db"}).at(0);
  CHECK(row.at("status") == (choose_cpu(allowed_cpus()).other_core ? "ok" : "skipped"));
}

TEST_CASE("a probe refuses bad options before it measures") {
  const Session session;
  session.write("text", "not a store, and not a folder");
  Words words = GENERATE(Words{"--budget", "soon"}, Words{"--cpu", "99999"}, Words{"--format", "xml"},
                         Words{"-o", "text"}, Words{"-o", "text/a.db"}, Words{"--scratch", "."},
                         Words{"--costs", "--scratch", "text"}, Words{"l2"});
  words.insert(words.begin(), "probe");
  const ProcessResult result = session.rib(words);
  CAPTURE(words, result.err);
  CHECK(result.status == 2);
  CHECK_THAT(result.err, !Says("Probing"));
}

TEST_CASE("on one CPU and with little memory, the memory system says what it could not measure") {
  const Session session;
  const ProcessResult result =
      session.rib({"probe", "--memory", "--budget", "1s", "--format", "csv", "-o", "a.db"}, {},
                  {"taskset", "-c", std::to_string(allowed_cpus().back()), "prlimit", "--as=260000000"});
  REQUIRE(result.status == 0);
  std::map<std::string, CsvRow> rows;
  for (const CsvRow& row : parse_csv(result.out)) rows[row.at("quantity")] = row;
  for (const char* const quantity : {"loaded_latency", "all_core_bandwidth", "core_pair_latency"})
    CHECK_THAT(rows.at(quantity).at("reason"), Says("second core"));
  for (const char* const quantity : {"random_access_latency", "huge_page_latency", "memory_copy_bandwidth",
                                     "memory_stream_write_bandwidth"})
    CHECK_THAT(rows.at(quantity).at("reason"), Says("cannot map"));
  for (const char* const quantity : {"prefetch_stride", "prefetch_streams"}) check_status(rows.at(quantity));
  REQUIRE(session.rib({"plot", "a.db", "-o", "plots"}).status == 0);
  CHECK_THAT(read_file(session.path("plots/probe-memory.svg")), Says("small pages"));
}

TEST_CASE("probes are rows of the summary, the export and a comparison, and share a report") {
  const Session session;
  const auto probe = [&](const std::string& store, const std::string& machine, const std::string& findings) {
    static int second = 0;
    Store::open_or_create(session.path(store))
        .add_probe({std::to_string(++second),
                    {.name = machine},
                    fmt::format("2026-01-01T00:00:{:02}Z", second),
                    R"({"format":1,"duration_ns":1,"quiet_share":1,"core_ghz":2,"findings":[)" + findings +
                        R"(],"curves":[{"name":"data_size","points":[[1024,4],[2048,8]]}]})"});
  };
  const auto finding = [](const std::string& quantity, int ns) {
    return fmt::format(
        R"({{"quantity":"{0}","unit":"ns","measured":{1},"low":{1},"high":{1},"cycles":null,"declared":null,"reason":""}})",
        quantity, ns);
  };
  const auto cells = [&](const Words& command, const Words& columns) {
    Words lines;
    for (const CsvRow& row : session.rows(command)) {
      std::string& line = lines.emplace_back();
      for (const std::string& column : columns) line += row.at(column) + ";";
    }
    return lines;
  };
  probe("a.db", "ash", finding("system_call", 70) + "," + finding("l2_latency", 3));
  probe("a.db", "ash", finding("l2_latency", 4));
  probe("b.db", "elm", finding("l2_latency", 6));

  CHECK(cells({"summary", "a.db"}, {"machine", "quantity", "measured"}) ==
        Words{"ash;system_call;70;", "ash;l2_latency;4;"});
  CHECK(cells({"export", "b.db"}, {"quantity", "measured", "curve", "extent", "ns"}) ==
        Words{"l2_latency;6;;;;", ";;data_size;1024;2;", ";;data_size;2048;4;"});
  CHECK(session.rows({"export", "a.db"}).size() == 3 + 4);
  CHECK(cells({"compare", "a.db", "b.db"}, {"quantity", "old", "new", "ratio"}) ==
        Words{"system_call;70;;;", "l2_latency;4;6;1.5;"});
  CHECK(session.rib({"compare", "a.db", "b.db", "--fail-above", "5%"}).status == 2);

  for (const char* const store : {"a.db", "b.db"})
    REQUIRE(session.rib({"merge", store, "-o", "both.db"}).status == 0);
  CHECK(
      session.query("both.db",
                    "SELECT group_concat(machine || measured) FROM summary WHERE quantity = 'l2_latency'") ==
      "ash4.0,elm6.0");
  REQUIRE(session.rib({"report", "both.db"}).status == 0);
  const std::string page = read_file(session.path("both.html"));
  for (const std::string once : {"<table", "<img"}) CHECK(page.find(once) == page.rfind(once));
  CHECK_THAT(page, Says("Probes of 2 machines") && Says("<img"));
}

}  // namespace
}  // namespace rib::test
