#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

std::string rival(const std::string& name, int version = 1) {
  return (build_folder() / "tests" / ("rib_rivals_" + std::to_string(version) + ".so")).native() + ":" + name;
}

ProcessResult warm_ab(const Session& session, Words arguments, const Words& environment = {}) {
  arguments.insert(arguments.begin(), {"ab", "--under", "warm"});
  return session.rib(arguments, environment);
}

std::vector<CsvRow> warm_ab_rows(const Session& session, Words arguments) {
  arguments.insert(arguments.begin(), {"ab", "--under", "warm"});
  return session.rows(arguments);
}

TEST_CASE("ab gives two builds of one workload each its own version of a library, and stores the answer") {
  const Session session;
  const CsvRow row = warm_ab_rows(session, {rival("paced"), rival("paced", 3)}).at(0);
  CHECK(row.at("subject") == rival("paced", 3));
  CHECK(row.at("name") + " " + row.at("condition") + " " + row.at("measure.us") == "paced warm 10");
  CHECK(row.at("verdict") + " " + row.at("status") == "slower ok");
  CHECK(std::stod(row.at("ratio")) == Approx(3).epsilon(0.3));
  CHECK_THAT(row.at("flags"), Says("fixed-layout"));
  CHECK_THAT(session.rib({"summary", "results/rib.db", "--answers"}).out, Says("is slower than"));
  CHECK(std::stod(session.rows({"summary", "results/rib.db"}).at(0).at("slowdown")) ==
        Approx(3).epsilon(0.3));
}

TEST_CASE("ab's subjects take turns on one CPU, in processes of their own, with neither always first") {
  const Session session;
  constexpr std::size_t runs = 4;  // with the one that sizes the others
  warm_ab_rows(session,
               {rival("diarist"), rival("diarist", 3), "--set", "log=log", "--runs", "3", "--repeats", "4"});
  std::map<std::string, std::vector<Words>> calls;  // by seed
  for (const std::string& line : split(read_file(session.path("log")), '\n'))
    calls[split(line, ' ').at(3)].push_back(split(line, ' '));
  CHECK(std::erase_if(calls, [](const auto& run) { return run.second.size() > 100; }) > 0);  // the long runs

  std::map<std::string, std::string> turns;
  std::map<std::string, std::set<std::string>> offsets;
  std::set<std::string> processes;
  std::set<std::string> cpus;
  for (const auto& [seed, lines] : calls) {
    for (const Words& words : lines) {
      if (std::string& run = turns[seed]; !run.ends_with(words[0])) run += words[0];
      processes.insert(words[1]);
      // The calls of the two set-ups may use every CPU, to show whether they would.
      if (turns[seed].size() > 2) cpus.insert(words[2]);
      offsets[seed].insert(words.at(4));
    }
  }
  CHECK(processes.size() == 2 * runs);
  CHECK(cpus.size() == 1);
  // Two set-ups, and then the repeats in the two orders by turns. Neighbouring turns of one subject run
  // together.
  std::multiset<std::string> orders;
  for (const auto& [seed, order] : turns) orders.insert(order);
  CHECK(orders == std::multiset<std::string>{"1313131", "1313131", "3131313", "3131313"});
  std::set<std::string> all_offsets;
  for (const auto& [seed, own] : offsets) {
    CHECK(own.size() == 1);
    all_offsets.insert(*own.begin());
  }
  CHECK(all_offsets.size() > 1);
}

TEST_CASE("ab finds slow calls that the median does not show") {
  const ProcessResult result =
      warm_ab(Session(), {rival("paced"), rival("stalls"), "--fail-above", "100%", "--format", "csv"});
  const CsvRow row = parse_csv(result.out).at(0);
  CHECK(result.status == 1);
  CHECK(row.at("verdict") == "slower");
  CHECK((row.at("moved") == "mean" || row.at("moved") == "tail"));
  CHECK(std::stod(row.at("mean_ratio")) > 2);
}

TEST_CASE("ab's gate passes, fails, or stays open when the budget ends first") {
  const Session session;
  CHECK(warm_ab(session, {rival("paced", 3), rival("paced"), "--fail-above", "50%"}).status == 0);
  const ProcessResult failed =
      warm_ab(session, {rival("paced"), rival("paced", 3), "--fail-above", "50%", "--format", "markdown"});
  CHECK(failed.status == 1);
  CHECK_THAT(failed.out, Says("- The gate fails: 1 row is slower by more than 50%."));
  const ProcessResult open =
      warm_ab(session, {rival("paced"), rival("paced", 3), "--fail-above", "50%", "--budget", "1ms"});
  CHECK(open.status == 3);
  CHECK_THAT(open.out, Says("undecided"));
}

TEST_CASE("a mistaken subject is answered with its likely cause") {
  const Session session;
  CHECK_THAT(session.rib({"ab", "gzip -c f.c", "gzip -9 -c f.c"}).err, Says("--commands"));
  CHECK_THAT(session.rib({"ab", "fft", "new.cp"}).err, Says("no file or shipped experiment 'new.cp'"));
  CHECK_THAT(session.rib({"explain", rival("quick")}).err, Says("paced") && !Says("all-chains"));
  CHECK_THAT(session.rib({"sensitivity", "gzip", "-c", "f.c"}).err, Says("go after --"));
  CHECK_THAT(session.rib({"sensitivity", "/bin/ls"}).err, Says("rib sensitivity --"));
}

TEST_CASE("ab names a subject that crashes or hangs, and still compares the others") {
  const Session session;
  const ProcessResult crash = warm_ab(session, {rival("paced"), rival("crashes"), rival("paced", 3),
                                                "--fail-above", "1000%", "--format", "csv"});
  const std::vector<CsvRow> rows = parse_csv(crash.out);
  CHECK(crash.status == 1);
  CHECK(rows.at(0).at("status") + " " + rows.at(1).at("status") == "failed ok");
  CHECK_THAT(rows[0].at("reason"), Says(rival("crashes") + ": the worker crashed"));
  CHECK(std::stod(rows[1].at("ratio")) > 2);

  // The budget ends long before the hang is known for one.
  const ProcessResult hang =
      warm_ab(session, {rival("hangs"), rival("paced"), "--budget", "2s", "--timeout", "3s"});
  CHECK(hang.status == 1);
  CHECK_THAT(hang.out, Says(rival("hangs") + ": it ran longer"));
}

TEST_CASE("ab tells where in a sweep the winner changes, and draws one picture") {
  const Session session;
  const ProcessResult result = warm_ab(session, {rival("steady"), rival("paced"), "--set", "us=[2,5,60]"});
  CHECK(result.status == 0);
  CHECK_THAT(result.out, Says("When warm, paced wins from us=2 to us=5"));
  CHECK_THAT(result.out, Says("When warm, steady wins at us=60"));
  CHECK(session.has("results/rib-plots/ab-paced-against-steady.svg"));
}

TEST_CASE("ab refuses bad input before it writes anything") {
  const Session session;
  session.write("broken.cpp", "not C++");
  const auto refusal = [&](Words arguments) {
    arguments.insert(arguments.begin(), "ab");
    const ProcessResult result = session.rib(arguments);
    CHECK(result.status == 2);
    return result.err;
  };
  CHECK_THAT(refusal({"empty"}), Says("at least one other subject"));
  CHECK_THAT(refusal({"empty", "broken.cpp"}), Says("did not compile"));
  CHECK_THAT(refusal({"empty", "empty", "--under", "warn"}), Says("did you mean 'warm'"));
  CHECK_THAT(refusal({"empty", "empty", "--resolve", "0%"}), Says("at least 0.2%"));
  CHECK_THAT(refusal({rival("paced"), "empty", "--set", "us=3"}), Says("to match them"));
  CHECK_THAT(refusal({"--against", "HEAD", "missing.cpp"}), Says("no file"));
  CHECK(!session.has("results"));
}

TEST_CASE(
    "ab --against builds a revision's own headers at several placements, and leaves the work tree alone") {
  const Session session;
  const auto git = [&](Words words) {
    words.insert(words.begin(), {"git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c",
                                 "commit.gpgsign=false"});
    const ProcessResult result = run_process(words, {}, session.path("repo"));
    REQUIRE(result.status == 0);
    return result.out;
  };
  session.write("repo/include/rounds.hpp", "constexpr int rounds = 2000;\n");
  session.write("repo/bench/spin.cpp", R"(
#include <rib/workload.hpp>
#include <cstdio>
#include <rounds.hpp>
[[gnu::noinline]] static void spin() { for (int i = 0; i < rounds; ++i) rib::keep(i); }
struct Spin : rib::Workload {
  explicit Spin(const rib::Setup&) {
    std::fprintf(stderr, "spin of %d at %lu\n", rounds, reinterpret_cast<unsigned long>(&spin) % 64);
  }
  void run(rib::Meter& meter) override { meter.interfere(); meter.start(); spin(); meter.stop(); }
};
RIB_REGISTER(Spin, "spin", "");
)");
  git({"init", "-q"});
  git({"add", "."});
  git({"commit", "-qm", "First"});
  session.write("repo/include/rounds.hpp", "constexpr int rounds = 20000;\n");
  const std::string index = read_file(session.path("repo/.git/index"));

  const ProcessResult result = warm_ab(
      session, {"--against", "HEAD", "repo/bench/spin.cpp", "--format", "csv"}, {"CXXFLAGS=-Irepo/include"});
  const CsvRow row = parse_csv(result.out).at(0);
  CHECK(row.at("verdict") == "slower");
  CHECK_THAT(row.at("flags"), !Says("fixed-layout"));
  for (const std::string rounds : {"2000", "20000"}) {
    for (const char* const offset : {"0", "16", "32", "48"})
      CHECK_THAT(result.err, Says("spin of " + rounds + " at " + offset + "\n"));
  }
  CHECK(read_file(session.path("repo/.git/index")) == index);
  CHECK(git({"status", "--porcelain"}) == " M include/rounds.hpp\n");

  CHECK_THAT(warm_ab(session, {"--against", "nowhere", "repo/bench/spin.cpp"}).err,
             Says("no revision 'nowhere'"));
}

TEST_CASE("compare pairs a renamed experiment when told to, and points to ab") {
  const Session session;
  for (const std::string name : {"then", "now"}) {
    session.write(
        name + ".toml",
        "runs = 1\nrepeats = 3\n[measure]\nworkload = 'pointer-chase'\n[[interfere]]\nworkload = 'empty'\n");
    REQUIRE(session.rib({"run", name + ".toml", "-o", name + ".db"}).status == 0);
  }
  CHECK_THAT(session.rib({"compare", "then.db", "now.db"}).err, Says("--pair OLD=NEW"));
  CHECK_THAT(session.rib({"compare", "then.db", "now.db", "--pair", "than=now"}).err,
             Says("did you mean 'then'"));
  const ProcessResult result =
      session.rib({"compare", "then.db", "now.db", "--pair", "then=now", "--format", "csv"});
  CHECK(!parse_csv(result.out).at(0).at("slowdown_ratio").empty());
  CHECK_THAT(result.err, Says("rib ab"));
}

}  // namespace
}  // namespace rib::test
