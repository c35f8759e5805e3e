#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

std::string known_program() { return build_folder() / "tests/profiled/rib_profiled"; }
std::string static_program() { return build_folder() / "tests/profiled/rib_profiled_static"; }

/// A folder with the store p.db.
struct Profiling : Session {
  ProcessResult profile(const Words& command, Words options = {}, const Words& environment = {}) const {
    options.insert(options.begin(), {"profile", "-o", "p.db"});
    options.emplace_back("--");
    options.insert(options.end(), command.begin(), command.end());
    return rib(options, environment);
  }

  /// The summary by name, after a run that must succeed.
  std::map<std::string, CsvRow> summary_of(const Words& command, const Words& options = {}) const {
    const ProcessResult result = profile(command, options);
    INFO(result.err);
    REQUIRE(result.status == 0);
    return summary();
  }

  [[nodiscard]] std::map<std::string, CsvRow> summary() const {
    std::map<std::string, CsvRow> by_name;
    for (const CsvRow& row : rows({"summary", "p.db"})) by_name[row.at("name")] = row;
    return by_name;
  }

  /// How many durations a name's histogram holds.
  [[nodiscard]] std::map<std::string, int> histogram_sizes(const std::string& of) const {
    std::map<std::string, int> sizes;
    for (const CsvRow& row : rows({"summary", "p.db", "--histograms"})) {
      if (row.at("of") == of) sizes[row.at("name")] += std::stoi(row.at("count"));
    }
    return sizes;
  }
};

TEST_CASE("a profile counts every form of locking exactly, under the lock's symbol", "[profile]") {
  const Profiling session;
  auto rows =
      session.summary_of({known_program(), "locks"}, GENERATE(Words{}, Words{"--calls", "--lock-counters"}));
  auto holds = session.histogram_sizes("hold");
  struct Expected {
    std::string name;
    int locks, count, failed, holds;
  };
  for (const Expected& expected :
       std::vector<Expected>{{"plain", 1, 100000, 0, 100000},
                             {"recursive", 1, 3, 0, 1},
                             {"checked", 1, 1, 3, 1},
                             {"handed_over", 1, 5, 0, 5},
                             {"read_write", 1, 3, 2, 3},
                             {"robust", 1, 2, 0, 1},
                             {"of_c11", 1, 1, 1, 1},
                             {"shop::pair", 1, 2, 0, 2},
                             {fmt::format("shop::pair+{:#x}", sizeof(pthread_mutex_t)), 1, 2, 0, 2},
                             {"shop::shelves", 100, 100, 0, 100},
                             {"made in make_lock", 10000, 30000, 0, 30000}}) {
    INFO(expected.name);
    CsvRow& row = rows[expected.name];
    CHECK(row["kind"] == "lock");
    CHECK(row["locks"] == std::to_string(expected.locks));
    CHECK(row["count"] == std::to_string(expected.count));
    CHECK(row["failed"] == std::to_string(expected.failed));
    CHECK(holds[expected.name] == expected.holds);
  }
  CHECK(rows["read_write"]["group"] == "rwlock");
  CHECK(rows["recursive"]["wait_ns"] == "0");
  CHECK(session.histogram_sizes("wait")["plain"] == std::stoi(rows["plain"]["contended"]));
}

TEST_CASE("a lock's name does not depend on which other places a run came to", "[profile]") {
  auto rows = Profiling().summary_of({known_program(), "places"});
  CHECK(rows["first taken in take_both"]["count"] == "1");
  CHECK(rows["first taken in take_both #2"]["count"] == "3");
  rows = Profiling().summary_of({known_program(), "second-place"});
  CHECK(rows.count("first taken in take_both") == 0);
  CHECK(rows["first taken in take_both #2"]["count"] == "3");
}

TEST_CASE("locks of one name in two programs get a row each", "[profile]") {
  const Profiling session;
  std::filesystem::copy_file(known_program(), session.path("twin"));
  auto rows = session.summary_of({"sh", "-c", "\"$0\" leaf; ./twin calls", known_program()});
  CHECK(rows["plain [rib_profiled]"]["count"] == "1000");
  CHECK(rows["plain [twin]"]["count"] == "11");
}

TEST_CASE("a condition wait is not holding, and can be cancelled", "[profile]") {
  const Profiling session;
  auto rows = session.summary_of({known_program(), "conditions"});
  CsvRow& lock = rows["waited_on"];
  CHECK(lock["count"] == "1");
  CHECK(lock["condition_waits"] == "1");
  // Both lie within the region, however slow the machine is.
  CHECK(std::stod(lock["condition_ns"]) > 0);
  CHECK(std::stod(lock["hold_ns"]) + std::stod(lock["condition_ns"]) <=
        std::stod(rows["around"]["total_ns"]));
  CHECK(rows["shop::pair"]["count"] == "2");
}

TEST_CASE("a full buffer keeps exact totals, and a region's name stays text", "[profile]") {
  const Profiling session;
  const std::string name = "=1+1,\"<b>`id`'";
  auto rows = session.summary_of({known_program(), "regions"}, {"--samples", "40"});
  CHECK(rows["'" + name + "a"]["count"] == "75");
  CHECK(rows["'" + name + "a"]["dropped"] == "45");
  CHECK(rows["'" + name + "b"]["count"] == "225");
  CHECK(rows["'" + name + "b"]["dropped"] == "135");
  CHECK(rows["outer"]["dropped"] == "3");
  CHECK(rows["outer"]["wait_ns"].empty());
  CHECK(std::stod(rows["outer"]["cpu_ns"]) <= std::stod(rows["outer"]["total_ns"]) + 1);

  std::map<std::string, int> samples;
  for (const CsvRow& row : session.rows({"export", "p.db"})) {
    if (row.at("role") == "measured") ++samples[row.at("thread")];
  }
  CHECK(samples.size() == 3);
  for (const auto& [thread, count] : samples) CHECK(count == 40);

  const ProcessResult report = session.rib({"report", "p.db"});
  CHECK_THAT(report.err, !Says("warning"));
  CHECK_THAT(read_file(session.path("p.html")), Says("&lt;b&gt;`id`'a") && Says("<img") && !Says("<b>"));
  CHECK(session.rib({"plot", "p.db"}).status == 0);
  CHECK(session.has("p-plots/rib-profiled-region-times.svg"));
  CHECK_THAT(session.rib({"summary", "p.db"}).out, Says("floor, not subtracted"));
}

TEST_CASE("a region says when it includes itself, or the profiler's work", "[profile]") {
  auto rows = Profiling().summary_of({known_program(), "nesting"});
  CHECK(rows["descend"]["count"] == "4");
  CHECK_THAT(rows["descend"]["flags"], Says("recursive"));
  CHECK_THAT(rows["locking"]["flags"], !Says("recursive"));
  CHECK(std::stod(rows["descend"]["overhead_ns"]) > 0);
  CHECK(std::stod(rows["locking"]["overhead_ns"]) > 0);
  CHECK(rows["leaf"]["overhead_ns"] == "0");
  CHECK(std::stod(rows["leaf"]["program_ns"]) > std::stod(rows["locking"]["total_ns"]));
  CHECK(Profiling().summary_of({known_program(), "nesting"}, {"--no-locks"})["locking"]["overhead_ns"] ==
        "0");
}

TEST_CASE("the summary for people has the command, its processes and its condition waits", "[profile]") {
  const Profiling session;
  REQUIRE(session.profile({known_program(), "the family"}).status == 0);
  CHECK_THAT(session.rib({"summary", "p.db"}).out,
             Says(" 'the family'\n") && Says("processes seen 4,") && !Says("  condition  "));
  REQUIRE(session.profile({known_program(), "conditions"}).status == 0);
  CHECK_THAT(session.rib({"summary", "p.db"}).out, Says("  condition  "));
}

TEST_CASE("regions count their own thread's events, and never read a descriptor of the program's",
          "[profile]") {
  const Profiling session;
  if (session.profile({"true"}, {"--counters", "page-faults"}).status == 1) {
    WARN("perf_event is forbidden here");
    return;
  }
  auto rows = session.summary_of({known_program(), "faults"}, {"--counters", "page-faults,task-clock"});
  CHECK(rows["before"]["page-faults"] == "20");
  CHECK(rows["after"]["page-faults"] == "20");
  CHECK(rows["after"]["page-faults_bracket"] == "0");
  CHECK(rows["across"]["page-faults"].empty());
  CHECK_THAT(rows["across"]["flags"], Says("uncounted"));
}

TEST_CASE("calls are counted by group, only when asked for, and leave errno and output alone", "[profile]") {
  const Profiling session;
  CHECK(session.summary_of({known_program(), "calls"}).count("pwrite") == 0);
  CHECK(session.profile({known_program(), "calls"}, {"--calls"}).out == "1 two 3.0 4 5 6 7 8\n");
  auto rows = session.summary();
  for (const auto& [name, group, count] :
       {std::tuple("pwrite", "io", "700"), std::tuple("fdatasync", "io", "1"),
        std::tuple("printf", "io", "1"), std::tuple("aligned_alloc", "memory", "300"),
        std::tuple("pthread_mutex_lock", "threads", "11")}) {
    INFO(name);
    CHECK(rows[name]["kind"] == "call");
    CHECK(rows[name]["group"] == group);
    CHECK(rows[name]["count"] == count);
  }
}

TEST_CASE("a profile follows fork, spawn, vfork and exec, with no environment or descriptors", "[profile]") {
  const Profiling session;
  session.write("script", "#!/bin/sh\n\"$1\" family\nRIB_PROFILE= \"$1\" leaf\n");
  chmod(session.path("script").c_str(), 0700);
  CHECK(session.summary_of({"./script", known_program()})["plain"]["count"] == "23001");
}

TEST_CASE("more short threads than there are slots lose nothing", "[profile]") {
  auto rows = Profiling().summary_of({known_program(), "short-threads"});
  CHECK(rows["plain"]["count"] == "9000");
  CHECK(rows["short"]["count"] == "9000");
  CHECK(rows["short"]["dropped"] == "0");
}

TEST_CASE("a crash keeps what was recorded, and is rib's own end", "[profile]") {
  const Profiling session;
  CHECK(session.profile({known_program(), "segv"}).status == 128 + SIGSEGV);
  CHECK(session.summary()["plain"]["reason"] == "killed by SIGSEGV");
  CHECK(session.profile({known_program(), "kill"}).status == 128 + SIGKILL);
  auto rows = session.summary();
  CHECK(rows["plain"]["reason"] == "killed by SIGKILL");
  CHECK(rows["plain"]["count"] == "42");
  CHECK(rows["before the end"]["count"] == "7");
}

TEST_CASE("a signal to rib reaches the program, and the profile is kept", "[profile]") {
  const Profiling session;
  const pid_t rib = session.start(
      {"profile", "-o", "p.db", "--", "sh", "-c", "\"$0\" leaf; : >ready; exec sleep 60", known_program()});
  wait_until([&] { return session.has("ready"); });
  kill(rib, SIGTERM);
  CHECK(Session::wait_for(rib) == 128 + SIGTERM);
  CHECK(session.summary()["plain"]["count"] == "1000");
}

TEST_CASE("the program keeps its descriptors, signals, preloads and exit status", "[profile]") {
  const Profiling session;
  const Words shell = {"sh", "-c", "ls /proc/self/fd; grep -E '^Sig(Blk|Ign|Cgt)' /proc/self/status; exit 3"};
  const ProcessResult result = session.profile(shell, {"--calls"});
  CHECK(result.status == 3);
  CHECK(result.out == run_process(shell).out);
  CHECK_THAT(session.profile({"sh", "-c", "cat /proc/self/maps"}, {}, {"LD_PRELOAD=libresolv.so.2"}).out,
             Says("libresolv.so") && Says("rib_preload.so"));
  CHECK_THAT(run_process({"readelf", "-d", build_folder() / "plugins/rib_preload.so"}).out,
             Says("libc.so") && !Says("libstdc++") && !Says("libgcc"));
}

TEST_CASE("a program keeps the signals that were ignored when rib started", "[profile]") {
  const Profiling session;
  const Words ignoring = {"env", GENERATE("--ignore-signal=CHLD", "--ignore-signal=CHLD,XFSZ")};
  Words command = {"grep", "^SigIgn", "/proc/self/status"};
  Words arguments = {"profile", "-o", "p.db", "--"};
  arguments.insert(arguments.end(), command.begin(), command.end());
  const ProcessResult result = session.rib(arguments, {}, ignoring);
  INFO(result.err);
  CHECK(result.status == 0);
  CHECK(result.out != run_process(command).out);
  command.insert(command.begin(), ignoring.begin(), ignoring.end());
  CHECK(result.out == run_process(command).out);
  CHECK(session.rib({"profile", "-o", "p.db", "--", "false"}, {}, ignoring).status == 1);
  CHECK(session.query("p.db", "SELECT count(*) FROM profile") == "2");
}

TEST_CASE("mlockall locks the program's memory alone, and fails only where it would alone", "[profile]") {
  const Profiling session;
  const bool privileged = GENERATE(false, true);
  Words limited = {"prlimit", "--memlock=8388608"};
  if (run_process({limited[0], limited[1], "true"}).status != 0) {
    WARN("Skipped: this user may not lock 8 MiB");
    return;
  }
  if (!privileged && geteuid() == 0)
    limited.insert(limited.end(), {"setpriv", "--bounding-set=-all", "--inh-caps=-all"});
  const ProcessResult profiled =
      session.rib({"profile", "-o", "p.db", "--", known_program(), "memory-locks"}, {}, limited);
  limited.insert(limited.end(), {known_program(), "memory-locks"});
  const ProcessResult alone = run_process(limited);
  INFO(alone.err + profiled.err);
  REQUIRE(alone.status == 0);
  CHECK(profiled.status == 0);
  CHECK(profiled.out == alone.out);
  if (!privileged) CHECK(profiled.out == "refused\n");
  CHECK(session.summary()["plain"]["count"] == "10");
}

TEST_CASE("a program gets the current versions of the C library's functions", "[profile]") {
  CHECK(Profiling().summary_of({known_program(), "notifications"},
                               {"--calls"})["pthread_cond_signal"]["count"] == "2");
  CHECK(Profiling().profile({known_program(), "bare-script"}).status == 0);
}

TEST_CASE("rib profiles from a folder that LD_PRELOAD cannot name", "[profile]") {
  const Profiling session;
  const std::filesystem::path folder = session.path("a b:c");
  std::filesystem::create_directories(folder / "plugins");
  std::filesystem::copy_file(build_folder() / "rib", folder / "rib");
  const Words command = {folder / "rib", "profile",       "-o",    session.path("p.db"),
                         "--",           known_program(), "family"};
  CHECK_THAT(run_process(command).err, Says("build or install RIB again"));
  std::filesystem::copy_file(build_folder() / "plugins/rib_preload.so", folder / "plugins/rib_preload.so");
  CHECK(run_process(command).status == 0);
  CHECK(session.summary()["plain"]["count"] == "23001");
}

TEST_CASE("what cannot be profiled is refused before it runs, with the reason", "[profile]") {
  const Profiling session;
  session.write("script", "#!" + static_program() + "\n");
  session.write("orphan", "#!/no/such/interpreter\n");
  for (const char* name : {"script", "orphan"}) chmod(session.path(name).c_str(), 0700);
  const auto refuses = [&](const ProcessResult& result, const std::string& words) {
    CHECK(result.status == 2);
    CHECK(result.out.empty());
    CHECK_THAT(result.err, Says(words));
    CHECK(!session.has("p.db"));
  };
  refuses(session.profile({static_program()}), "it is statically linked");
  refuses(session.profile({"./script"}), "its interpreter");
  refuses(session.profile({"./orphan"}), "interpreter or loader is missing");
  refuses(session.profile({"orphan"}), "write ./orphan");
  refuses(session.profile({"echo"}, {"--counters", "page-falts"}), "page-faults");
  refuses(session.profile({"echo"}, {"--samples", "9000000"}), "at most");
  refuses(session.profile({"echo"}, {"--name", ""}), "not empty");
  refuses(session.rib({"profile", "-o", "p.db", "echo"}), "after --");
  refuses(session.rib({"profile", "-o", "script", "--", "echo"}), "not a RIB store");
  std::filesystem::copy_file(known_program(), session.path("privileged"));
  if (chown(session.path("privileged").c_str(), getuid() + 1, getgid()) == 0) {  // only root can make one
    chmod(session.path("privileged").c_str(), 04700);
    refuses(session.profile({"./privileged", "leaf"}), "is setuid");
  }

  const ProcessResult child = session.profile({"env", static_program()});
  CHECK(child.out == "ran\n");
  CHECK_THAT(child.err, Says("it is statically linked"));
  CHECK_THAT(session.profile({"sh", "-c", "ulimit -v 300000; exec true"}).err,
             Says("a process was not seen"));
}

TEST_CASE("regions need only the header, whatever the flags", "[profile]") {
  const Profiling session;
  const ProcessResult built =
      run_process({"c++", "-std=c++11", "-fno-pie", "-no-pie", "-fno-exceptions", "-Wall", "-Wextra",
                   "-Wpedantic", "-Werror", "-I", source_folder() / "framework/sdk",
                   source_folder() / "tests/profiled/static.cpp", "-o", session.path("own")});
  INFO(built.err);
  REQUIRE(built.status == 0);
  CHECK(run_process({session.path("own")}).out == "ran\n");
  CHECK(session.summary_of({"./own"})["whole"]["count"] == "1");
  auto rows = session.summary_of({build_folder() / "examples/regions", "3"});
  CHECK(rows["sort"]["count"] == "30");
  CHECK(rows["medians_mutex"]["count"] == "30");
}

TEST_CASE("a program under AddressSanitizer still starts", "[profile]") {
  const Profiling session;
  REQUIRE(run_process({"c++", "-fsanitize=address", "-I", source_folder() / "framework/sdk",
                       source_folder() / "tests/profiled/static.cpp", "-o", session.path("own")})
              .status == 0);
  CHECK(session.summary_of({"./own"}, {"--calls"})["whole"]["count"] == "1");
}

TEST_CASE("sqlite3 and xz give the same output and status under the profiler", "[profile]") {
  const Profiling session;
  const Words command =
      GENERATE(Words{"sqlite3", ":memory:", "SELECT sum(value * value) FROM generate_series(1, 5000)",
                     "SELECT * FROM missing"},
               Words{"xz", "-T2", "-0", "--block-size=64KiB", "-c",
                     build_folder() / "tests/profiled/rib_profiled_static"});
  const ProcessResult alone = run_process(command);
  const ProcessResult profiled = session.profile(command, {"--calls"});
  CHECK(!alone.out.empty());
  CHECK((profiled.out == alone.out));
  CHECK(profiled.status == alone.status);
  CHECK(profiled.err.starts_with(alone.err));
  long acquisitions = 0;
  auto rows = session.summary();
  for (auto& [name, row] : rows) acquisitions += row["kind"] == "lock" ? std::stol(row["count"]) : 0;
  CHECK(acquisitions > 0);
  CHECK(acquisitions == std::stol(rows["pthread_mutex_lock"]["count"]));
}

TEST_CASE("profiles with two builds of a library are kept apart", "[profile]") {
  const Profiling session;
  session.write("part.c", "int part(void) { return VERSION; }\n");
  session.write("main.c", "int part(void);\nint main(void) { return part() == 0; }\n");
  const auto variants_after_a_run = [&] {
    REQUIRE(session.profile({"./main"}).status == 0);
    return session.query("p.db", "SELECT count(DISTINCT variant) FROM profile");
  };
  const std::string make_library = "cc -shared -fPIC part.c -o libpart.so -DVERSION=";
  session.shell(make_library + "1 && cc main.c -o main -L. -lpart '-Wl,-rpath,$ORIGIN'");
  CHECK(variants_after_a_run() == "1");
  CHECK(variants_after_a_run() == "1");
  session.shell(make_library + "2");
  CHECK(variants_after_a_run() == "2");
}

TEST_CASE("a profile that was stored without a key still opens", "[profile]") {
  const Profiling session;
  REQUIRE(session.profile({known_program(), "leaf"}).status == 0);
  CHECK(session
            .query("p.db",
                   "UPDATE profile SET document = json_remove(document, '$.warnings', "
                   "'$.entries[0].wait_histogram')")
            .empty());
  CHECK(session.summary()["plain"]["count"] == "1000");
}

TEST_CASE("the option --fail-above fails when a profile has too few runs in the new store", "[profile]") {
  const Profiling session;
  for (const char* name : {"a", "a", "b"}) REQUIRE(session.profile({"true"}, {"--name", name}).status == 0);
  std::filesystem::copy_file(session.path("p.db"), session.path("new.db"));
  REQUIRE(session.profile({"true"}, {"--name", "b"}).status == 0);
  const ProcessResult result =
      session.rib({"compare", "p.db", "new.db", "--fail-above", "5%", "--format", "csv"});
  CHECK(result.status == 3);
  const std::vector<CsvRow> rows = parse_csv(result.out);
  CHECK(std::ranges::count_if(rows, [](const CsvRow& row) {
          return row.at("gate") == "open" && row.at("reason") == "one run in the new store gives no interval";
        }) == 1);
}

TEST_CASE("a profile records whether a process went unseen", "[profile]") {
  const Profiling session;
  REQUIRE(session.profile({"true"}).status == 0);
  REQUIRE(session.profile({"env", static_program()}).status == 0);
  const std::string has_gaps =
      "SELECT json_extract(document, '$.figures.gaps') > 0 FROM profile WHERE name = ";
  CHECK(session.query("p.db", has_gaps + "'true'") == "0");
  CHECK(session.query("p.db", has_gaps + "'env'") == "1");
}

TEST_CASE("profiles and experiments share a store, which merges and compares", "[profile]") {
  const Profiling session;
  const Words experiment = {"run",   "descheduling",      "--runs", "1", "--repeats", "1",
                            "--set", "measure.steps=1000"};
  for (const char* store : {"p.db", "merged.db"}) {
    Words command = experiment;
    command.insert(command.end(), {"-o", store});
    const std::vector<CsvRow> points = session.rows(command);
    REQUIRE(points.size() == 6);
    CHECK(std::stod(points.back().at("region_cpu_ns")) > 0);
  }
  for (int run = 0; run < 2; ++run) CHECK(session.profile({known_program(), "regions"}).status == 0);
  for (int again = 0; again < 2; ++again)
    CHECK(session.rib({"merge", "p.db", "-o", "merged.db"}).status == 0);
  CHECK(session.query("merged.db", "SELECT count(*) FROM region_sample") == "606");

  const auto json = [&](Words command) {
    command.insert(command.end(), {"--format", "json"});
    return nlohmann::json::parse(session.rib(command).out);
  };
  const nlohmann::json summary = json({"summary", "merged.db"});
  REQUIRE(summary.size() == 6 + 3);
  CHECK(summary[0].at("kind").is_null());
  CHECK(summary[6].at("name") == "outer");
  CHECK(summary[6].at("count") == 3);
  CHECK(summary[6].at("runs") == 2);
  CHECK(summary[6].at("total_ns_high").is_number());
  const nlohmann::json samples = json({"export", "merged.db"});
  CHECK(samples.front().size() == samples.back().size());
  const nlohmann::json comparison = json({"compare", "p.db", "merged.db"});
  REQUIRE(comparison.size() == 6 + 1 + 3);
  CHECK(comparison[7].at("name") == "outer");
  CHECK(comparison[7].at("ratio") == 1);
}

}  // namespace
}  // namespace rib::test
