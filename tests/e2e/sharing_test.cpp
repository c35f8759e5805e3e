// What rib predict measures: pipelines, programs and pairs.

#include <array>

#include "base/files.hpp"
#include "platform/affinity.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

TEST_CASE("a pipeline gives the planted times of its stages in each batch, and their total") {
  const Session session;
  // Each stage pays a penalty only if the call before it was that of the stage before it.
  session.write("stages.cpp", R"(
      #include <benchmark/benchmark.h>
      int last = 0;
      void stage(benchmark::State& state, int own, int before, double warm_us, double penalty_us) {
        for (auto _ : state) {
          state.SetIterationTime(1e-6 * (warm_us + (last == before ? penalty_us : 0)));
          last = own;
        }
      }
      void parse(benchmark::State& state) { stage(state, 1, 3, 10, 8); }
      void look(benchmark::State& state) { stage(state, 2, 1, 20, 0); }
      void pack(benchmark::State& state) { stage(state, 3, 2, 50, 32); }
      BENCHMARK(parse)->UseManualTime();
      BENCHMARK(look)->UseManualTime();
      BENCHMARK(pack)->UseManualTime();)");
  const ProcessResult result = session.rib({"predict", "--pipeline", "stages.cpp", "--batch", "8, 1", "-o",
                                            "s.db", "--runs", "2", "--repeats", "2", "--format", "csv"});
  REQUIRE(result.status == 0);
  const std::vector<CsvRow> rows = parse_csv(result.out);
  REQUIRE(rows.size() == 8);
  const std::array warm_us = {10, 20, 50, 80};
  const std::array us = {18, 20, 82, 120, 11, 20, 54, 85};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    CHECK(rows[i].at("batch") == (i < 4 ? "1" : "8"));
    CHECK(std::stod(rows[i].at("warm_ns")) == Approx(1e3 * warm_us.at(i % 4)).epsilon(0.001));
    CHECK(std::stod(rows[i].at("ns")) == Approx(1e3 * us.at(i)).epsilon(0.001));
  }
  CHECK(rows[3].at("stage") == "total");
  CHECK(std::stod(rows[3].at("slowdown_high")) == Approx(1.5).epsilon(0.001));
  CHECK_THAT(result.err, Says("Batches of 8 win back most of the loss"));
  CHECK(session.has("s-plots/pipeline.svg"));
  CHECK(session.rows({"summary", "s.db", "--answers"}).size() == 8);
}

TEST_CASE("a pipeline takes stages with phases or of another plug-in, and says why one fails",
          "[sanitized]") {
  const Session session;
  session.write("bad.toml",
                "plugin = '" + test_plugin() + "'\n[measure]\nworkload = 'faulty'\nfault = 'throw'\n");
  const auto pipeline = [&](Words words) {
    words.insert(words.end(), {"--pipeline", "-o", "s.db", "--runs", "1", "--repeats", "1"});
    words.insert(words.begin(), "predict");
    return session.rib(words);
  };
  const ProcessResult well = pipeline({"sentinel", test_plugin() + ":faulty", "empty", "--batch", "2"});
  CHECK(well.status == 0);
  CHECK_THAT(well.out, Says("In batches of 2") && Says("near-floor"));
  const ProcessResult failed = pipeline({"empty", "bad.toml"});
  CHECK(failed.status == 1);
  CHECK_THAT(failed.out, Says("could not be measured: thrown on purpose"));
  CHECK_THAT(pipeline({"empty"}).err, Says("from 2 to 64 stages"));
  CHECK_THAT(pipeline({"empty", "empty", "--batch", "1,0"}).err, Says("--batch"));
  CHECK_THAT(pipeline({"empty", "empty", "--all"}).err, Says("does not go with"));
  CHECK_THAT(session.rib({"predict", "empty", "empty", "--batch", "2"}).err, Says("needs --pipeline"));
}

TEST_CASE("two programs run at once on one CPU and on two, and each is the other's victim") {
  const Session session;
  // Each leaves a mark while it runs, and notes where it was if it sees the other's.
  session.write("meet.sh",
                R"sh(grep Cpus_allowed_list /proc/self/status | cut -f 2 >"$1.part" && mv "$1.part" "$1"
      sleep 0.03
      if other=$(cat "$2"); then [ "$other" = "$(cat "$1")" ] && echo same || echo apart; fi >>"$1.log"
      rm "$1")sh");
  const ProcessResult result = session.rib({"predict", "--commands", "sh meet.sh a b", "sh meet.sh b a", "-o",
                                            "s.db", "--runs", "2", "--format", "csv"});
  REQUIRE(result.status == 0);
  const std::vector<CsvRow> rows = parse_csv(result.out);
  REQUIRE(rows.size() == 4);
  CHECK(rows[1].at("victim") + ", " + rows[1].at("neighbour") == "sh meet.sh b a, sh meet.sh a b");
  CHECK(rows[1].at("placement") + " " + rows[2].at("placement") == "interleaved other-core");
  CHECK(rows[0].at("basis") == "measured");
  CHECK(std::stod(rows[0].at("wall_slowdown_high")) > std::stod(rows[0].at("wall_slowdown")));
  const std::string met = read_file(session.path("a.log")) + read_file(session.path("b.log"));
  CHECK_THAT(met, Says("same"));
  CHECK((met.find("apart") != std::string::npos) == rows[2].at("reason").empty());
  CHECK_THAT(result.err, Says("On one core, 'sh meet.sh a b' takes"));
}

TEST_CASE("a program that fails, alone or only in company, gives a reason and no number") {
  const Session session;
  const ProcessResult alone = session.rib({"predict", "--commands", "true", "false", "-o", "s.db"});
  CHECK(alone.status == 1);
  CHECK_THAT(alone.out, Says("could not be measured") && Says("'false' exited") && !Says("times"));
  const std::string locks = "mkdir lock && sleep 0.05 && rmdir lock";
  const ProcessResult together =
      session.rib({"predict", "--commands", "--shell", locks, locks, "-o", "s.db", "--runs", "3"});
  CHECK(together.status == 1);
  CHECK_THAT(together.out, Says("File exists") && !Says("times"));
  CHECK_THAT(session.rib({"predict", "--commands", "a", "b", "c"}).err, Says("two lines"));
}

TEST_CASE("with one CPU, two programs are measured on that and the other rows say why not") {
  const Session session;
  const ProcessResult result =
      session.rib({"predict", "--commands", "true", "true", "-o", "s.db", "--runs", "1"}, {},
                  {"taskset", "-c", std::to_string(allowed_cpus().front())});
  CHECK(result.status == 0);
  CHECK_THAT(result.out, Says("On one core, 'true #2' takes") && Says("no CPU on another core"));
}

TEST_CASE("a victim that goes round a list of inputs is not timed on other inputs than its baseline") {
  const Session session;
  session.write("round.cpp", R"(
      #include <benchmark/benchmark.h>
      void in_turn(benchmark::State& state) {
        unsigned input = 0;
        for (auto _ : state) state.SetIterationTime(++input % 2 == 0 ? 1e-6 : 2e-6);
      }
      BENCHMARK(in_turn)->UseManualTime();)");
  REQUIRE(
      session.rib({"predict", "round.cpp", "empty", "-o", "s.db", "--runs", "1", "--repeats", "40"}).status ==
      0);
  for (const std::string arm : {"measured", "baseline"}) {
    CHECK(session.query("s.db",
                        "SELECT count(DISTINCT round(ns / 1000)) FROM samples WHERE experiment LIKE "
                        "'%beside%' AND role = '" +
                            arm + "'") == "2");
  }
}

}  // namespace
}  // namespace rib::test
