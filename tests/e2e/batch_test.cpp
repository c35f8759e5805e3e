// Batches that are shared out, stopped, killed or let down by their workloads.

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <random>

#include "base/files.hpp"
#include "base/text.hpp"
#include "platform/affinity.hpp"
#include "stats/precision.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

const std::string chases =
    "runs = 3\nrepeats = 5\n[measure]\nworkload = 'pointer-chase'\nsize = ['1K', '2K', '4K']\n"
    "[[interfere]]\nworkload = 'stream'\nsize = '4K'\n";

std::string faulty(const std::string& faults) {
  return "runs = 2\nrepeats = 2\nplugin = '" + test_plugin() +
         "'\n[measure]\nworkload = 'faulty'\nmark = 'worker.pid'\nfault = " + faults +
         "\n[[interfere]]\nworkload = 'empty'\n";
}

std::size_t scratch_folders(const Session& session) {
  std::size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(session.path()))
    count += entry.is_directory() ? 1U : 0U;
  return count;
}

std::string census(const Session& session, const std::string& store) {
  return session.query(store,
                       "SELECT count(*) || ' samples, ' || count(DISTINCT run) || ' runs' FROM samples");
}

TEST_CASE("points that go wrong are recorded with the reason, and the rest is measured") {
  const Session session;
  session.write("e.toml", faulty("['none', 'crash', 'hang', 'throw', 'exit', 'print', 'no-start', 'no-stop', "
                                 "'no-interfere', 'late-skip']"));
  const ProcessResult result =
      session.rib({"run", "e.toml", "-o", "s.db", "--timeout", "3s", "--format", "csv"});
  CHECK(result.status == 1);
  const CsvRow expected = {{"none", "ok 2 "},
                           {"print", "ok 2 "},
                           {"crash", "failed 0 the worker crashed: Segmentation fault"},
                           {"hang", "failed 0 it ran longer than the --timeout of 3.00 s"},
                           {"throw", "failed 0 thrown on purpose"},
                           {"exit", "failed 0 the worker exited with status 0"},
                           {"no-start", "failed 0 faulty never starts the meter"},
                           {"no-stop", "failed 0 faulty misuses the meter"},
                           {"no-interfere", "failed 0 faulty never calls meter.interfere()"},
                           {"late-skip", "skipped 0 found out late"}};
  std::vector<CsvRow> rows = parse_csv(result.out);
  REQUIRE(rows.size() == expected.size());
  for (CsvRow& row : rows)
    CHECK_THAT(row["status"] + " " + row["runs"] + " " + row["reason"],
               Says(expected.at(row["measure.fault"])));
  CHECK(scratch_folders(session) == 0);
}

TEST_CASE("without --timeout a plug-in that hangs is given up, and the rest is measured") {
  const Session session;
  session.write("e.toml", faulty("['none', 'hang']"));
  std::vector<CsvRow> rows =
      parse_csv(session.rib({"run", "e.toml", "-o", "s.db", "--format", "csv"}, {"RIB_HANG_LIMIT=3s"}).out);
  CHECK(rows.at(0)["status"] + " " + rows.at(0)["runs"] == "ok 2");
  CHECK_THAT(rows.at(1)["reason"], Says("it hangs"));
}

/// Starts a batch whose last point hangs, and waits until it does. Returns rib's and the worker's ids.
std::pair<pid_t, std::string> start_hanging(const Session& session) {
  session.write("e.toml", faulty("'third-hangs'\ncopy = [1, 2, 3]"));
  const pid_t rib = session.start({"run", "e.toml", "-o", "s.db"});
  wait_until([&] { return !read_setting(session.path("worker.pid")).value_or("").empty(); });
  return {rib, *read_setting(session.path("worker.pid"))};
}

bool is_alive(const std::string& process) {
  const auto status = read_setting("/proc/" + process + "/status");
  return status && status->find("zombie") == std::string::npos;
}

TEST_CASE("Ctrl-C and SIGTERM keep the runs that were finished") {
  const int signal = GENERATE(SIGINT, SIGTERM);
  const Session session;
  const auto [rib, worker] = start_hanging(session);
  kill(rib, signal);
  CHECK(Session::wait_for(rib) == 128 + signal);
  CHECK(!is_alive(worker));
  CHECK(scratch_folders(session) == 0);
  CHECK(census(session, "s.db") == "12 samples, 1 runs");
  CHECK_THAT(session.rib({"summary", "s.db"}).out, Says("not measured yet; continue with --resume"));
}

TEST_CASE("neither a worker nor its files outlive a killed supervisor") {
  const Session session;
  const std::pair<pid_t, std::string> ids = start_hanging(session);
  kill(ids.first, SIGKILL);
  Session::wait_for(ids.first);
  wait_until([&] { return !is_alive(ids.second); });
  wait_until([&] { return scratch_folders(session) == 0; });
  CHECK(session.rib({"run", "e.toml", "-o", "s.db", "--set", "measure.fault=none"}).status == 0);
}

TEST_CASE("finished runs reach the store while a later one hangs, so that a kill loses none") {
  const Session session;
  const pid_t rib = start_hanging(session).first;
  wait_until([&] { return census(session, "s.db") == "12 samples, 1 runs"; });
  kill(rib, SIGKILL);
  Session::wait_for(rib);
  CHECK(census(session, "s.db") == "12 samples, 1 runs");
}

TEST_CASE("a budget ends a batch even in a point that hangs") {
  const Session session;
  session.write("e.toml", faulty("'hang'"));
  const ProcessResult result = session.rib({"run", "e.toml", "-o", "s.db", "--budget", "1s"});
  CHECK(result.status == 0);
  CHECK_THAT(result.err, Says("The budget is spent"));
}

TEST_CASE("runs alternate across experiments, and --resume adds only what is missing", "[sanitized]") {
  const Session session;
  session.write("a.toml", chases);
  session.write("b.toml", chases);
  REQUIRE(session.rib({"run", "a.toml", "b.toml", "-o", "s.db", "--runs", "2"}).status == 0);
  for (int again = 0; again < 2; ++again)
    REQUIRE(session.rib({"run", "a.toml", "b.toml", "-o", "s.db", "--resume"}).status == 0);
  CHECK(session.query(
            "s.db",
            "SELECT group_concat(turn, ' ') FROM (SELECT DISTINCT e.name || run AS turn FROM measurement m "
            "JOIN point p ON p.id = m.point JOIN experiment e ON e.id = p.experiment ORDER BY m.id)") ==
        "a1 b1 a2 b2 a3 b3");
  CHECK(census(session, "s.db") == "270 samples, 3 runs");
}

TEST_CASE("a precision takes a pilot and then the number of runs that it names") {
  const Session session;
  session.write("e.toml", "repeats = 3\n[measure]\nworkload = 'pointer-chase'");
  const Words run_command = {"run", "e.toml", "-o", "s.db", "--precision", "10000%", "--resume"};
  CHECK_THAT(session.rib(run_command).err, Says("the pilot asks for 15 runs"));
  CHECK(session.rows(run_command).at(0)["runs"] == "15");
}

TEST_CASE("a precision is judged by the command's own pilot, not by the store's oldest runs") {
  const Session session;
  session.write("e.toml", "repeats = 3\n[measure]\nworkload = 'pointer-chase'");
  REQUIRE(session.rib({"run", "e.toml", "-o", "s.db"}).status == 0);
  static_cast<void>(session.query("s.db", "UPDATE sample SET ticks = 1 << (series % 2 * 60)"));
  CHECK_THAT(session.rib({"run", "e.toml", "-o", "s.db", "--precision", "500%"}).err,
             Says("the pilot asks for 15 runs"));
}

TEST_CASE("shards merge into the whole batch, however often", "[sanitized]") {
  const Session session;
  session.write("e.toml", chases);
  for (const std::string number : {"1", "2", "2"}) {
    REQUIRE(
        session.rib({"run", "e.toml", "-o", number + ".db", "--shard", number + "/2", "--resume"}).status ==
        0);
  }
  for (int again = 0; again < 2; ++again)
    REQUIRE(session.rib({"merge", "1.db", "2.db", "-o", "s.db"}).status == 0);
  CHECK(census(session, "s.db") == "135 samples, 3 runs");
  CHECK(session.query("s.db", "SELECT count(DISTINCT seed) FROM measurement") == "9");
  CHECK_THAT(session.rib({"submit", "e.toml", "--runs", "9000", "--dry-run", "--", "-p", "night"}).out,
             Says("--array=1-1000\n") && Says("--exclusive") && Says("sbatch --parsable -p night"));
}

TEST_CASE("a dry run counts the runs that --shard, --resume and --precision leave") {
  const Session session;
  session.write("e.toml", chases);
  const auto runs = [&](Words options) {
    options.insert(options.begin(), {"run", "e.toml", "-o", "s.db", "--dry-run"});
    return session.rows(options).at(0).at("runs");
  };
  CHECK(runs({"--resume"}) == "3");
  CHECK(runs({"--shard", "1/2"}) + runs({"--shard", "2/2"}) == "21");
  CHECK(runs({"--precision", "1%"}) == std::to_string(pilot_runs));
  CHECK(!session.has("s.db"));
  REQUIRE(session.rib({"run", "e.toml", "-o", "s.db", "--runs", "2"}).status == 0);
  CHECK(runs({}) + runs({"--resume"}) + runs({"--resume", "--runs", "1"}) == "310");
  CHECK(runs({"--resume", "--repeats", "7"}) == "3");  // another variant
}

TEST_CASE("shipped experiments need no declared L3, and all goes on without those that need another cache") {
  const Session session;
  const auto machine = [](const std::string& caches) {
    return Words{"HWLOC_THISSYSTEM=1",
                 fmt::format("HWLOC_SYNTHETIC=package:{} {} core:1 pu:1", allowed_cpus().back() + 1, caches)};
  };
  const Words all = {"run", "all", "-o", "s.db", "--budget", "1ms"};
  const ProcessResult without_l3 =
      session.rib(all, machine("l2:1(size=524288) l1d:1(size=32768) l1i:1(size=32768)"));
  CHECK(without_l3.status == 0);
  CHECK_THAT(without_l3.err, !Says("without fft") && !Says("without caches"));
  CHECK_THAT(session.rib(all, machine("")).err, Says("going on without fft.4: every point would be skipped"));
  CHECK(session.rib({"run", "fft.4", "-o", "s.db"}, machine("")).status == 2);
}

TEST_CASE("two commands that resume one store add no run twice") {
  const Session session;
  session.write("e.toml", chases);
  const Words run_command = {"run", "e.toml", "-o", "s.db", "--resume", "--runs", "8"};
  for (const pid_t rib : {session.start(run_command), session.start(run_command), session.start(run_command)})
    CHECK(Session::wait_for(rib) == 0);
  CHECK(census(session, "s.db") == "360 samples, 8 runs");
}

TEST_CASE("a store that can grow no further keeps what was finished") {
  const Session session;
  session.write("e.toml", chases);
  const Words run_command = {"run", "e.toml", "-o", "s.db", "--resume", "--runs", "12", "--repeats", "200"};
  const ProcessResult result = session.rib(run_command, {}, {"prlimit", "--fsize=200000"});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, Says("rib run --resume then continues a batch"));
  CHECK(session.rows({"summary", "s.db"}).at(0)["status"] == "ok");
  CHECK(session.query("s.db", "PRAGMA integrity_check") == "ok");
  CHECK(session.rib(run_command).status == 0);
  CHECK(census(session, "s.db") == "21600 samples, 12 runs");
}

TEST_CASE("a batch killed at 100 random moments and resumed ends as an uninterrupted one would") {
  const Session session;
  session.write("e.toml", chases);
  // More runs than the killed commands have time for, so that every kill meets one at work.
  const Words run_command = {"run",
                             "e.toml",
                             "-o",
                             "s.db",
                             "--resume",
                             "--runs",
                             "600",
                             "--repeats",
                             "50",
                             "--set",
                             "measure.size=[64,128]"};
  std::mt19937 random(5);
  for (int kills = 0; kills < 100; ++kills) {
    const pid_t rib = session.start(run_command);
    // Half of the kills come at any time, and half as soon as a commit begins, where they can do most harm.
    usleep(static_cast<useconds_t>(random() % 90'000));
    for (int polls = 0; kills % 2 == 1 && polls < 300 && !session.has("s.db-journal"); ++polls) usleep(100);
    kill(rib, SIGKILL);
    REQUIRE(Session::wait_for(rib) == 128 + SIGKILL);
  }
  REQUIRE(session.rib(run_command).status == 0);
  CHECK(census(session, "s.db") == std::to_string(600 * 50 * 2 * 3) + " samples, 600 runs");
  CHECK(session.query("s.db", "SELECT count(DISTINCT seed) FROM measurement") == "1200");
  CHECK(session.query("s.db", "PRAGMA integrity_check") == "ok");
  CHECK(session.query("s.db", "PRAGMA foreign_key_check").empty());
}

}  // namespace
}  // namespace rib::test
