#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

Words briefly(Words command) {
  command.insert(command.end(), {"-o", "s.db", "--up-to", "1MiB", "--runs", "2", "--repeats", "2"});
  return command;
}

TEST_CASE("rib sensitivity gives four curves, a plot and a verdict", "[sanitized]") {
  const Session session;
  const Words command = briefly({"sensitivity", "pointer-chase", "--set", "size=8k"});
  const ProcessResult result = session.rib(command);
  REQUIRE(result.status == 0);
  CHECK_THAT(result.out, Says("Warm: ") && Says("Lukewarm: ") && Says("Cold: ") && Says("trasher"));
  CHECK_THAT(read_file(session.path("s-plots/sensitivity-pointer-chase.svg")), Says("TLB"));

  std::set<std::string> trashers;
  for (const CsvRow& row : session.rows(command)) {
    trashers.insert(row.at("interfere1.workload"));
    CHECK(row.at("measure.size") == "8192");
    CHECK(row.at("runs") == "2");  // not the earlier command's too
  }
  trashers.erase("all-chains");  // which is there if so little makes this machine lukewarm
  CHECK(trashers == std::set<std::string>{"branch-chain", "code-chain", "data-chain", "tlb-chain"});
}

TEST_CASE("rib sensitivity measures both conditions, and the store keeps its answer") {
  const Session session;
  const ProcessResult result = session.rib(
      {"sensitivity", test_plugin() + ":spy", "-o", "s.db", "--runs", "2", "--repeats", "1", "--awake"});
  REQUIRE(result.status == 0);
  CHECK_THAT(result.out, !Says("not measured"));
  REQUIRE(session.rib({"merge", "s.db", "s.db", "-o", "t.db"}).status == 0);
  const std::vector<CsvRow> answers = session.rows({"summary", "t.db", "--answers"});
  REQUIRE(answers.size() == 1);
  CHECK(answers[0].at("study") + " " + answers[0].at("subject") == "sensitivity spy");
  CHECK_THAT(result.out, Says(answers[0].at("answer")));
  CHECK_THAT(session.rib({"summary", "t.db", "--answers"}).out, Says(answers[0].at("answer")));
  CHECK(std::stod(answers[0].at("cold_ns")) ==
        Approx(std::stod(answers[0].at("warm_ns")) * std::stod(answers[0].at("cold_slowdown"))));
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

TEST_CASE("rib model gives a model for each other parameter, as one baseline times the summary's slowdowns") {
  const Session session;
  session.write("sweep.toml",
                "runs = 2\nrepeats = 2\n[measure]\nworkload = 'pointer-chase'\nsize = ['4K', '8K']\n"
                "[[interfere]]\nworkload = 'data-chain'\naccessed = [0, '16K', '64K']\n");
  const std::vector<CsvRow> summary = session.rows({"run", "sweep.toml", "-o", "s.db"});
  const std::vector<CsvRow> rows = session.rows({"model", "s.db"});
  REQUIRE(rows.size() == 6);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    CHECK(rows[i].at("degree") == summary[i].at("interfere1.accessed"));
    for (const std::string column : {"measure.size", "slowdown", "slowdown_low", "slowdown_high"})
      CHECK(rows[i].at(column) == summary[i].at(column));
    const auto baseline_of = [](const CsvRow& row) {
      return std::stod(row.at("ns")) / std::stod(row.at("slowdown"));
    };
    CHECK(baseline_of(rows[i]) == Approx(baseline_of(rows[i - i % 3])));
    CHECK(!rows[i].at("held_out_error").empty());
  }
  CHECK(rows[3].at("model") == "sweep, measure.size 8 KiB");
  CHECK(session.rib({"model", "s.db"}).out.starts_with('['));
  CHECK(std::stod(rows[0].at("ns")) / std::stod(session.rows({"model", "s.db", "--per-op"}).at(0).at("ns")) ==
        Approx(std::stod(summary[0].at("ns")) / std::stod(summary[0].at("ns_per_op"))));
  CHECK(session.rows({"model", "s.db", "--degree", "measure.size"}).at(1).at("degree") == "8192");

  const std::vector<CsvRow> asked = session.rows({"model", "s.db", "--at", "32 kb", "--at", "1MiB"});
  CHECK(asked.at(0).at("basis") == "interpolated");
  CHECK(std::stod(asked.at(0).at("ns")) / std::stod(asked.at(0).at("slowdown")) ==
        Approx(std::stod(rows[0].at("ns")) / std::stod(rows[0].at("slowdown"))));
  CHECK(session.rows({"model", "s.db", "--select", " Sweep, measure.size 8 kib"}) ==
        std::vector(rows.begin() + 3, rows.end()));
  CHECK_THAT(session.rib({"model", "s.db", "--select", "sweep"}).err, Says("'sweep, measure.size 4 KiB'"));
  CHECK(asked.at(1).at("basis") == "extrapolated");
  CHECK(asked.at(1).at("ns_high").empty());

  CHECK(session.rib({"model", "s.db", "--degree", "measure.stride"}).status == 2);
  CHECK(session.rib({"model", "s.db", "-o", "./s.db"}).status == 2);
  std::filesystem::copy_file(session.path("s.db"), session.path("other.db"));
  CHECK_THAT(session.rib({"model", "s.db", "-o", "other.db"}).err, Says("is a store"));
}

TEST_CASE("rib predict flags a pair that runs the same code") {
  const Session session;
  session.write("chase.toml", "[measure]\nworkload = 'pointer-chase'\nsize = '8K'\n");
  session.write("others.toml", "[measure]\nworkload = ['pointer-chase', 'stream']\nsize = '4K'\n");
  const std::vector<CsvRow> rows = session.rows({"predict", "chase.toml", "others.toml", "--validate", "-o",
                                                 "s.db", "--up-to", "8K", "--runs", "1", "--repeats", "1"});
  CHECK_THAT(rows.at(0).at("flags"), Says("shared-code"));
  CHECK_THAT(rows.at(1).at("flags"), !Says("shared-code"));
}

TEST_CASE("a neighbour's time is its warm time, and not how long it keeps the victim waiting") {
  const Session session;
  session.write("planted.cpp", R"(
      #include <benchmark/benchmark.h>
      #include <unistd.h>
      void planted(benchmark::State& state) {
        for (auto _ : state) {
          usleep(100);
          state.SetIterationTime(7e-6);
        }
      }
      BENCHMARK(planted)->UseManualTime();)");
  const CsvRow row =
      session.rows({"predict", "pointer-chase", "planted.cpp", "-o", "s.db", "--runs", "1", "--repeats", "1"})
          .at(0);
  CHECK(std::stod(row.at("neighbour_ns")) == Approx(7000).epsilon(0.001));
  CHECK(std::stod(row.at("interfere_ns")) > 100'000);
  CHECK(session.rows({"predict", "--from", "s.db"}).at(0).at("neighbour_ns") == row.at("neighbour_ns"));
}

TEST_CASE("workloads of one name in different files stay apart in a store") {
  const Session session;
  for (const std::string file : {"a.so", "b.so"}) {
    std::filesystem::copy_file(test_plugin(), session.path(file));
    REQUIRE(session
                .rib({"predict", "--all", file + ":faulty", "-o", "s.db", "--up-to", "8K", "--runs", "1",
                      "--repeats", "1"})
                .status == 0);
  }
  CHECK(session.rows({"predict", "--from", "s.db"}).size() == 4);
}

TEST_CASE("rib predict measures the pair, and infers it only when asked to validate", "[sanitized]") {
  const Session session;
  session.write("victim.toml", "[measure]\nworkload = 'pointer-chase'\nsize = '8K'\n");
  session.write("far/sizes.toml", "[measure]\nworkload = 'stream'\nsize = ['16K', '32K']\n");
  session.write("far/own.toml", "plugin = 'own.so'\n[measure]\nworkload = 'faulty'\n");
  std::filesystem::copy_file(test_plugin(), session.path("far/own.so"));
  Words command = {"predict", "victim.toml", "far/sizes.toml", "far/own.toml",
                   "-o",      "s.db",        "--up-to",        "8K",
                   "--runs",  "2",           "--repeats",      "1"};
  const auto has_sentinel = [&] {
    return session.rib({"summary", "s.db"}).out.find("The sentinel") != std::string::npos;
  };
  std::vector<CsvRow> rows = session.rows(command);
  REQUIRE(rows.size() == 3);
  CHECK(rows[1].at("victim") == "victim");
  CHECK(rows[1].at("neighbour") == "sizes size=32 KiB");
  CHECK(rows[2].at("neighbour") == "own");
  for (const CsvRow& row : rows) {
    CHECK(std::stod(row.at("predicted_low")) <= std::stod(row.at("predicted")));
    CHECK(std::stod(row.at("predicted")) <= std::stod(row.at("predicted_high")));
    CHECK(row.at("measured") == row.at("predicted"));
    CHECK(row.at("basis") == "measured");
  }
  CHECK(!has_sentinel());
  CHECK(session.rows({"predict", "--from", "s.db"}) == rows);

  command.insert(command.end(), {"--validate", "--together"});
  rows = session.rows(command);
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].at("neighbour") == "sizes + own size=16 KiB");
  CHECK(std::stod(rows[0].at("predicted")) / std::stod(rows[0].at("measured")) ==
        Approx(1 + std::stod(rows[0].at("error"))));
  CHECK(rows[0].at("basis") == "inferred");
  CHECK(has_sentinel());
  CHECK(session.rows({"predict", "--from", "s.db"}).back().at("predicted") == rows.back().at("measured"));
  CHECK(session.rows({"summary", "s.db", "--answers"}).back().at("predicted") == rows.back().at("predicted"));
}

TEST_CASE("rib predict measures each workload once, and gives every pair from a merged store") {
  const Session session;
  const auto measure = [&](const std::string& store, const std::string& subject, const std::string& machine) {
    return session.rows({"predict", "--all", subject, "--set", "size=4K", "-o", store, "--up-to", "8K",
                         "--runs", "2", "--repeats", "1"},
                        {"RIB_MACHINE=" + machine});
  };
  const std::vector<CsvRow> first = measure("a.db", "pointer-chase", "here");
  REQUIRE(first.size() == 1);
  CHECK(measure("b.db", "jump-chase", "here").size() == 1);
  CHECK(measure("c.db", "stream", "there").size() == 1);
  REQUIRE(session.rib({"merge", "a.db", "b.db", "c.db", "-o", "all.db"}).status == 0);
  const ProcessResult result = session.rib({"predict", "--from", "all.db", "--format", "csv", "--png"});
  const std::vector<CsvRow> rows = parse_csv(result.out);
  REQUIRE(rows.size() == 5);
  CHECK(rows[0] == first[0]);
  CHECK(rows[0].at("basis") + " " + rows[1].at("basis") == "measured inferred");
  CHECK(rows[1].at("victim") + " " + rows[1].at("neighbour") == "pointer-chase jump-chase");
  CHECK_THAT(result.err, Says("only with those of its own machine"));
  CHECK(session.has("all-plots/predict.png"));
  CHECK_THAT(session.rib({"predict", "--from", "all.db", "--validate"}).err,
             Says("does not go with --validate"));

  REQUIRE(session.rib({"report", "all.db", "-o", "r.html"}).status == 0);
  const std::string page = read_file(session.path("r.html"));
  CHECK(page.find("times as long") < page.find("<details"));
  CHECK(page.find("<details") < page.find("The sentinel"));
}

TEST_CASE("rib predict gives a reason, and no number, for a neighbour that fails") {
  const Session session;
  session.write("victim.toml", "[measure]\nworkload = 'pointer-chase'\n");
  session.write("bad.toml", "[measure]\nworkload = 'faulty'\nfault = ['throw', 'none']\n");
  CHECK_THAT(session.rib({"predict", "victim.toml", "bad.toml", "-o", "s.db"}).err, Says("bad.toml:2"));
  CHECK(!session.has("s.db"));
  Words command = {"predict",  "victim.toml", "bad.toml", "-o",       "s.db",
                   "--plugin", test_plugin(), "--up-to",  "8K",       "--runs",
                   "1",        "--repeats",   "1",        "--format", "csv"};
  if (GENERATE(false, true)) command.emplace_back("--validate");
  const ProcessResult result = session.rib(command);
  CHECK(result.status == 1);
  const std::vector<CsvRow> rows = parse_csv(result.out);
  CHECK(rows.at(0).at("predicted").empty());
  CHECK(rows.at(0).at("reason") == "thrown on purpose");
  CHECK(!rows.at(1).at("predicted").empty());
  CHECK_THAT(rows.at(1).at("flags"), Says("one-run"));
}

TEST_CASE("the server's script measures, solves, serves and draws") {
  const Session session;
  session.shell("XDG_CACHE_HOME=$PWD/cache RIB=" + shell_word((build_folder() / "rib").native()) + " " +
                shell_word((source_folder() / "examples/server/run.sh").native()) + " out 1 1");
  const std::vector<CsvRow> rows = parse_csv(read_file(session.path("out/server.csv")));
  REQUIRE(rows.size() == 10);
  CHECK(rows.back().at("clients") == "32");
  for (const CsvRow& row : rows) CHECK(std::stod(row.at("measured_per_s")) > 0);
  CHECK(std::stod(rows[0].at("predicted_ms")) == Approx(std::stod(rows[0].at("unshared_ms"))));
  CHECK_THAT(read_file(session.path("out/server.svg")), Says("without sharing"));
}

TEST_CASE("stations on one processor share it, and it may have several servers") {
  const Session session;
  const auto per_s = [&](const std::string& first, const std::string& second) {
    session.write("n.toml", "customers = 50\n[[station]]\nname = 'a'\nservice = '1ms'\n" + first +
                                "\n[[station]]\nservice = '3ms'\n" + second);
    return std::stod(session.rows({"solve", "n.toml"}).at(0).at("throughput_per_s"));
  };
  CHECK(per_s("", "") == Approx(1e3 / 3));
  CHECK(per_s("on = 'cpu'", "On = ' CPU'") == Approx(250));
  CHECK(per_s("", "on = 'a'") == Approx(250));
  CHECK(per_s("on = 'cpu'", "on = 'cpu'\nservers = 4") == Approx(1000));
  for (const std::string slip : {"cpu.", "cup", "cpi", "pu"})
    CHECK_THROWS_WITH(per_s("on = 'cpu'", "on = '" + slip + "'"), Says("but one is on '" + slip + "'"));
  for (const std::string other : {"cpu2", "gpu", "disk"})
    CHECK(per_s("on = 'cpu'", "on = '" + other + "'") == Approx(1e3 / 3));
  CHECK(per_s("", "servers = 2") == Approx(2e3 / 3));
  CHECK_THROWS_WITH(per_s("on = 'cpu'\nservers = 2", "on = 'cpu'\nservers = 4"), Says("on 'cpu' gives it 2"));
  CHECK_THROWS_WITH(per_s("", "servers = 0"), Says("n.toml:8: servers"));
  CHECK_THROWS_WITH(per_s("", "kind = 'delay'\non = 'cpu'"), Says("has no processor"));
  CHECK_THROWS_WITH(per_s("kind = 'delay'", "on = 'a'"), Says("both a delay and a processor"));
}

TEST_CASE("rib solve reads a network as typed, and says when it has no answer") {
  const Session session;
  session.write("disk.json", R"([{"degree": 1, "ns": 1e6}, {"degree": 2, "ns": 3e6}])");
  const std::string station =
      "[[Station]]\r\nmodel = 'disk.json'\r\nDegree-Alone = 1\r\ndegree_per_customer = 1\r\n";
  session.write("a.toml", "Customers = [2, 9]\r\nthink = '2000 US'\r\n" + station);
  const std::vector<CsvRow> rows = session.rows({"solve", "a.toml"});
  CHECK(std::stod(rows.at(0).at("throughput_per_s")) == Approx(3e3 / 7));
  CHECK(std::stod(rows.at(0).at("station1.degree")) == Approx(4.0 / 3));
  CHECK(rows.at(0).at("flags").empty());
  CHECK(rows.at(1).at("flags") == "extrapolated");

  session.write("b.toml", "customers = 3\nthink = '2ms'\niterations = 1\n" + station +
                              "shared_with = 'b'\n[[Station]]\nname = 'b'\nservice = '1ms'\n");
  const ProcessResult result = session.rib({"solve", "b.toml", "--format", "csv"});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, Says("did not converge"));
  CHECK(parse_csv(result.out).at(0).at("throughput_per_s").empty());

  session.write("odd.json", R"([{"degree": 1, "ns": 1000, "ns_low": 5000}])");
  for (const auto& [text, message] : std::map<std::string, std::string>{
           {"customers = 0\n" + station, "c.toml:1: customers"},
           {"customers = {from = 1, to = 99999, step = 1}\n" + station, "add up to over"},
           {"customers = 1\nthink = '0 bananas'\n" + station, "c.toml:2: think"},
           {"customers = 1\n[[station]]\nmodel = 'odd.json'\ndegree_per_customer = 1\n",
            "outside its own interval"},
           {fmt::format("customers = 99999\n{0}{0}", station), "the squares of the numbers"},
           {"customers = 1\n", "[[station]]"},
           {"customers = 1\n[[station]]\nservice = 5\n", "c.toml:3: service"},
           {"customers = 1\n[[station]]\nservise = '1ms'\n", "did you mean 'service'"},
           {"customers = 1\n[[station]]\nmodel = 'a.toml'\ndegree_per_customer = 1\n", "rib model STORE"},
           {"customers = 1\n" + station + "shared_with = 'cpu'\n", "there is no 'cpu'"}}) {
    session.write("c.toml", text);
    const ProcessResult refusal = session.rib({"solve", "c.toml"});
    CHECK(refusal.status == 2);
    CHECK_THAT(refusal.err, Says(message));
  }
}

}  // namespace
}  // namespace rib::test
