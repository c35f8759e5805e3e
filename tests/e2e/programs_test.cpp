// Unmodified programs: the workload `command`, and the studies of programs.

#include <sched.h>
#include <unistd.h>

#include <csignal>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

std::string planted_program() { return build_folder() / "tests/rib_planted"; }

const std::string small_trasher = "\n[[interfere]]\nworkload = 'data-chain'\naccessed = '64KiB'\n";

ProcessResult run_command(const Session& session, const std::string& settings, Words options = {}) {
  session.write("e.toml", "runs = 1\nrepeats = 1\nwarmup = 0\n[measure]\nworkload = 'command'\n" + settings);
  options.insert(options.begin(), {"run", "e.toml", "--format", "csv"});
  return session.rib(options, {"RIB_HANG_LIMIT=20s"});
}

CsvRow command_row(const std::string& settings, const Words& options = {}) {
  const ProcessResult result = run_command(Session(), settings, options);
  INFO(result.err);
  const std::vector<CsvRow> rows = parse_csv(result.out);
  REQUIRE(rows.size() == 1);
  return rows.front();
}

ProcessResult compare(const Session& session, const std::string& one, const std::string& other,
                      Words options = {}, const Words& wrapper = {}) {
  options.insert(options.begin(), {"ab", "--commands", one, other, "--runs", "4", "--repeats", "1"});
  return session.rib(options, {}, wrapper);
}

ProcessResult sensitivity_of(const Session& session, const std::string& line) {
  return session.rib({"sensitivity", "--runs", "1", "--repeats", "1", "--up-to", "64KiB", "--", line});
}

/// Notes its beginning and its end in a file that no line names, and that is open only for a moment.
void write_logger(const Session& session) {
  session.write("logger", "echo begin >> log; " + planted_program() + " registers 10; echo end >> log");
}

bool overlapped(const Session& session) {
  return read_file(session.path("log")).find("begin\nbegin") != std::string::npos;
}

TEST_CASE("real programs take turns with their controls, and their output stays out of the table") {
  const std::string line = GENERATE_COPY(
      planted_program() + " threads 30 2", "zstd -9 -c /bin/bash", "python3 -c 'print(sum(range(2000000)))'",
      "sqlite3 {scratch}/a.db 'with recursive n(i) as (select 1 union all select i + 1 from n limit 200000) "
      "select sum(i) from n'");
  const CsvRow row = command_row("line = \"" + line + "\"" + small_trasher);
  CHECK(row.at("status") == "ok");
  CHECK(std::stod(row.at("turns")) > 1);
  for (const char* const column : {"ns", "slowdown", "idle_slowdown"}) CHECK(std::stod(row.at(column)) > 0);
  CHECK(row.contains("lost_ns_per_turn"));
}

TEST_CASE("a command gets its values as text, its input and environment, and is prepared and cleaned up") {
  const Session session;
  session.write("input", "given\n");
  const ProcessResult result = run_command(session, R"toml(shell = true
prepare = "echo ready > {scratch}/state"
line = "printf '%s|' {word} \"$GREETING\" $(cat - {scratch}/state) >> log"
cleanup = "echo end >> log"
stdin = "input"
env = { GREETING = "is {word}" }
vars = { word = ["a b", "$(touch oops)"] })toml");
  INFO(result.err);
  REQUIRE(result.status == 0);
  Words lines = split(read_file(session.path("log")), '\n');
  std::ranges::sort(lines);
  CHECK(lines == Words{"$(touch oops)|is $(touch oops)|given|ready|end", "a b|is a b|given|ready|end"});
  CHECK(!session.has("oops"));
}

TEST_CASE("a program that goes wrong fails its point, with the reason and the end of its standard error") {
  const auto reason = [](const std::string& settings, const Words& options = {}) {
    const CsvRow row = command_row(settings, options);
    return row.at("status") + ": " + row.at("reason");
  };
  CHECK_THAT(reason("line = 'no-such-program'"), Says("failed: ") && Says("cannot start 'no-such-program'"));
  CHECK_THAT(reason("shell = true\nline = 'seq 9999 >&2; echo last words >&2; exit 3'"),
             Says("exited with status 3") && Says("9999 last words"));
  CHECK_THAT(reason("shell = true\nline = 'kill -SEGV $$'"), Says("Segmentation fault"));
  CHECK_THAT(reason("line = 'sleep 1000'", {"--timeout", "1s"}), Says("failed: ") && Says("--timeout"));
  CHECK_THAT(reason("line = 'true'\nprepare = 'false'"), Says("prepare exited with status 1"));
}

TEST_CASE("a program's counters and time cover its children") {
  const CsvRow row = command_row(
      "shell = true\nline = '" + planted_program() + " faults 4 & " + planted_program() + " faults 4; wait'",
      {"--counters", "page-faults"});
  if (row.at("status") == "skipped") {
    CHECK_THAT(row.at("reason"), Says("perf"));
    return;
  }
  CHECK(std::stod(row.at("page-faults")) == Approx(8400).margin(400));
}

TEST_CASE("a program's output is a pipe, which takes any amount with or without turns") {
  const std::string turns = GENERATE(std::string(), small_trasher);
  CHECK(command_row("shell = true\nline = 'test -p /dev/stdout && head -c 50000000 /dev/zero'" + turns)
            .at("status") == "ok");
}

TEST_CASE("an exit status can be accepted, and the failure says how") {
  const Session session;
  session.write("a", "text\n");
  const ProcessResult refused = compare(session, "grep absent a", "grep missing a");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.out + refused.err, Says("--accept-status 1"));
  CHECK(compare(session, "grep absent a", "grep text a", {"--accept-status", "1"}).status == 0);
  CHECK(compare(session, "grep absent a", "grep absent no-file", {"--accept-status", "1"}).status == 1);
}

TEST_CASE("what a shell would expand is refused without one") {
  const ProcessResult result = compare(Session(), "X=$PWD/a true", "X=$PWD/b true");
  CHECK(result.status == 2);
  CHECK_THAT(result.err, Says("'$PWD'") && Says("--shell"));
}

TEST_CASE("a program cannot reach the terminal from which rib was started") {
  const Session session;
  session.write("e.toml",
                "runs = 1\nrepeats = 1\n[measure]\nworkload = 'command'\nline = 'bash --norc -i -c exit'");
  session.write("on-terminal", R"(exec script -qec "$*" /dev/null)");
  const ProcessResult result = session.rib({"run", "e.toml", "--timeout", "20s"}, {}, {"sh", "on-terminal"});
  INFO(result.out);
  CHECK(result.status == 0);
}

TEST_CASE("read-only folders in the scratch folder are removed, even without root's rights") {
  const Session session;
  std::filesystem::create_directory(session.path("scratch"));
  session.write("e.toml", R"toml(runs = 1
repeats = 2
[measure]
workload = "command"
shell = true
line = "cd {scratch} && mkdir -p a/b && touch a/b/c && chmod 0 a/b && chmod 500 a ."
)toml");
  const Words as_user =
      geteuid() == 0 ? Words{"setpriv", "--bounding-set=-dac_override,-dac_read_search"} : Words();
  const ProcessResult result = session.rib({"run", "e.toml", "--scratch", "scratch"}, {}, as_user);
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK(std::filesystem::is_empty(session.path("scratch")));
}

TEST_CASE("copies that write one file never run at once") {
  const Session session;
  write_logger(session);
  SECTION("in rib run") {
    const ProcessResult result = run_command(session, "line = 'sh logger'" + small_trasher);
    CHECK(result.status == 0);
    CHECK_THAT(result.out, Says("writes-file"));
  }
  SECTION("in rib ab") {
    const Words options = GENERATE(Words(), Words{"--quantum", "1ms"});
    CHECK_THAT(compare(session, "sh logger", "sh logger 2", options).out,
               Says("whole runs") && Says("writes to the same file"));
  }
  SECTION("in rib sensitivity") {
    const ProcessResult result = sensitivity_of(session, "sh logger");
    CHECK(result.status == 0);
    CHECK_THAT(result.out, Says("one after another"));
  }
  CHECK(!overlapped(session));
}

TEST_CASE("a file with another name in each run, or in the scratch folder, keeps no copies apart") {
  const Session session;
  std::filesystem::create_directories(session.path("deep/er"));
  session.write("writer", "exec 3> deep/er/$$ 4> $1/out; " + planted_program() + " registers 10");
  CHECK_THAT(run_command(session, "line = 'sh writer {scratch}'" + small_trasher).out,
             Says("ok") && !Says("-file"));
}

TEST_CASE("a program that stopping breaks gets whole runs, or has the cause named") {
  const Session session;
  const std::string line = planted_program() + " epoll 50";
  const ProcessResult compared = compare(session, line, line);
  CHECK(compared.status == 0);
  CHECK_THAT(compared.out, Says("whole runs"));
  const ProcessResult sensitivity = sensitivity_of(session, line);
  CHECK(sensitivity.status == 1);
  CHECK_THAT(sensitivity.err, Says("ran well alone") && Says("EINTR") && Says("only in whole runs"));
  CHECK_THAT(command_row("line = '" + line + "'" + small_trasher).at("reason"), Says("EINTR"));
}

TEST_CASE("a program that fails only after good runs is not excused by whole runs") {
  const Session session;
  session.write("flaky", "echo >> count$1; test $(wc -l < count$1) != 13$1");  // a trial is at most 10 runs
  const ProcessResult result = session.rib({"ab", "--commands", "sh flaky", "sh flaky 2", "--runs", "16",
                                            "--repeats", "1", "--set", "copies=together"});
  CHECK(result.status == 1);
}

TEST_CASE("a line that leaves its work running fails its row") {
  const Words options = GENERATE(Words{"--shell"}, Words{"--shell", "--set", "prepare=sleep 100 &"});
  const ProcessResult result = compare(Session(), "sleep 0.01", "sleep 100 &", options);
  CHECK(result.status == 1);
  CHECK_THAT(result.out + result.err, Says("ended before processes that it had started"));
}

TEST_CASE("threads that can only share one CPU are not taken for several CPUs") {
  const std::string line = planted_program() + " threads 20 3";
  const ProcessResult result =
      compare(Session(), line, line, {}, {"taskset", "-c", std::to_string(sched_getcpu())});
  CHECK_THAT(result.out, Says("This compares") && !Says("several CPUs"));
}

TEST_CASE("a program that is rebuilt between two commands is kept apart, however it is started") {
  const std::string settings = GENERATE(
      "line = './p'\nprepare = 'true'", "shell = true\nline = 'true && ./p | cat'", "line = 'env X=1 ./p'",
      "line = 'sh p'", "line = 'sh starter'", "line = './made'\nprepare = 'cp p made'",
      "line = '{scratch}/made'\nprepare = 'cp p {scratch}/made'");
  const Session session;
  session.write("starter", "exec \"$PWD/p\"");
  for (const char* const comment : {"one", "one", "two"}) {
    session.write("p", std::string("#!/bin/sh\n# ") + comment);
    std::filesystem::permissions(session.path("p"), std::filesystem::perms::owner_all);
    const ProcessResult result = run_command(session, settings, {"-o", "s.db"});
    INFO(settings << result.err);
    REQUIRE(result.status == 0);
  }
  INFO(settings);
  CHECK(session.query("s.db", "select count(*) from experiment") == "2");
}

TEST_CASE("a program that prepare builds anew for each point is known by its sources") {
  const Session session;
  session.write("Makefile", "p: p.c\n\techo 'exit 0 # $(LEVEL)' > p; chmod +x p\n");
  for (const char* const source : {"one", "one", "two"}) {
    session.write("p.c", source);
    const ProcessResult result =
        run_command(session, "line = './p'\nprepare = 'make -B LEVEL={level}'\nvars = { level = [1, 2] }",
                    {"-o", "s.db"});
    INFO(result.err);
    REQUIRE(result.status == 0);
  }
  CHECK(session.query("s.db", "select count(*) from experiment") == "2");
}

TEST_CASE("copies that are told to run together are noticed if they write one file") {
  const Session session;
  const ProcessResult result = run_command(
      session, "line = 'zstd -9 -q -f /bin/bash -o same.zst'\ncopies = 'together'" + small_trasher);
  CHECK_THAT(result.out + result.err, Says("same.zst was written while copies"));
}

TEST_CASE("no process of a program outlives rib, even one that has left its session") {
  const int signal = GENERATE(SIGKILL, SIGINT);
  const Session session;
  session.write("e.toml", R"toml([measure]
workload = "command"
shell = true
copies = "together"
cleanup = "sleep 0.1; echo done >> cleaned"
line = "setsid sh -c 'echo $$ >> ids; exec sleep 100' & echo $$ >> ids; exec sleep 100"
)toml" + small_trasher);
  const pid_t rib = session.start({"run", "e.toml"});
  const auto ids = [&] { return session.has("ids") ? split(read_file(session.path("ids")), '\n') : Words(); };
  wait_until([&] { return ids().size() == 6; });  // two for each of three copies
  kill(rib, signal);
  CHECK(Session::wait_for(rib) != 0);
  const auto lives = [](const std::string& id) { return std::filesystem::exists("/proc/" + id); };
  CHECK_NOTHROW(wait_until([&] { return std::ranges::none_of(ids(), lives); }));
  CHECK_NOTHROW(wait_until(
      [&] { return session.has("cleaned") && read_file(session.path("cleaned")) == "done\ndone\ndone\n"; }));
}

TEST_CASE("a program that overruns its timeout is still cleaned up") {
  const Session session;
  run_command(session, "line = 'sleep 1000'\ncleanup = \"sh -c 'sleep 0.1; touch cleaned'\"",
              {"--timeout", "1s"});
  CHECK_NOTHROW(wait_until([&] { return session.has("cleaned"); }));
}

TEST_CASE("explain refuses a whole program, and names the command for it") {
  const Session session;
  session.write("e.toml", "[measure]\nworkload = 'command'\nline = 'true'\n");
  const ProcessResult result = session.rib({"explain", "e.toml"});
  CHECK(result.status == 2);
  CHECK_THAT(result.err, Says("rib sensitivity"));
}

TEST_CASE("ab compares programs by CPU time, and those that wait by wall time") {
  const Session session;
  // Load on the machine can look like waiting, so lock-step is asked for. A unit test covers the choice.
  const ProcessResult working = compare(session, planted_program() + " registers 20",
                                        planted_program() + " registers 60", {"--quantum", "1ms"});
  CHECK_THAT(working.out, Says("compares CPU time, in lock-step on one CPU"));
  CHECK_THAT(compare(session, "sleep 0.2", "sleep 0.3").out,
             Says("wall time, in alternating whole runs") && Says("waits"));
  CHECK_THAT(compare(session, planted_program() + " registers 20", planted_program() + " waits 20 5").out,
             Says("wall time, in alternating whole runs"));
  const ProcessResult broken = compare(session, "true", "false");
  CHECK(broken.status == 1);
  CHECK_THAT(broken.out + broken.err, Says("exited with status 1"));
}

TEST_CASE("sensitivity takes a program after two dashes") {
  const ProcessResult result = Session().rib({"sensitivity", "--runs", "1", "--repeats", "1", "--up-to",
                                              "64KiB", "--", planted_program(), "registers", "30"});
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK_THAT(result.out, Says("lost at each turn") && Says("of CPU time") && Says("with one CPU"));
}

TEST_CASE("the examples of a server with its client, and of a program as the neighbour, run") {
  const std::string name = GENERATE("redis.toml", "neighbour.toml");
  const std::vector<CsvRow> rows =
      Session().rows({"run", source_folder() / "examples/programs" / name, "--runs", "1", "--repeats", "1"});
  REQUIRE(rows.size() == 2);
  CHECK(std::stod(rows.front().at("slowdown")) > 0);
}

}  // namespace
}  // namespace rib::test
