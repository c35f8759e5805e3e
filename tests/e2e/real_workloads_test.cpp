#include <csignal>

#include "base/child.hpp"
#include "base/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

namespace fs = std::filesystem;

const Words brief_run = {"run", "e.toml", "-o", "s.db", "--scratch", "disk"};

Words run_with(const Words& more) {
  Words words = brief_run;
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// A session whose scratch folder already holds a file of the user's, named as the workload's own are.
struct Prepared : Session {
  explicit Prepared(const std::string& measure) {
    write("e.toml", "runs = 2\nrepeats = 2\nwarmup = 0\n[measure]\n" + measure);
    write("disk/0.data", "precious");
  }

  [[nodiscard]] bool disk_is_as_before() const {
    return std::distance(fs::directory_iterator(path("disk")), {}) == 1 &&
           read_file(path("disk/0.data")) == "precious";
  }

  /// Starts a run that would go on for long, and returns once the worker has its files.
  [[nodiscard]] pid_t start_writing() const {
    const pid_t supervisor = start(run_with({"--repeats", "100000"}));
    wait_until([&] {
      std::error_code vanished;
      for (fs::recursive_directory_iterator entry(path("disk"), vanished), end; entry != end;
           entry.increment(vanished)) {
        if (entry->path().filename() == "1.data") return true;
      }
      return false;
    });
    return supervisor;
  }
};

pid_t worker_of(pid_t supervisor) {
  for (const pid_t child : children_of(supervisor)) {
    for (const pid_t worker : children_of(child)) return worker;
  }
  return 0;
}

const std::string small_files = "workload = 'files'\nsize = '256KiB'\n";

TEST_CASE("files gives both phases a slowdown, a throughput and extents, and tidies up") {
  const Prepared session(small_files + "write_mode = 'interleaved'\n[baseline]\nwrite_mode = 'separate'\n");
  const std::vector<CsvRow> rows = session.rows(brief_run);
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].at("phase") == "write");
  CHECK(rows[1].at("phase") == "read");
  for (const CsvRow& row : rows) {
    CHECK(std::stod(row.at("slowdown_low")) > 0);
    CHECK(std::stod(row.at("mib_per_s")) > 0);
    CHECK(std::stod(row.at("extents")) >= 2);
  }
  CHECK(session.disk_is_as_before());
}

TEST_CASE("the files are removed however a run ends") {
  const Prepared session(small_files);
  const pid_t supervisor = session.start_writing();
  SECTION("Ctrl-C") {
    kill(supervisor, SIGINT);
    CHECK(Session::wait_for(supervisor) != 0);
  }
  SECTION("a worker's crash") {
    kill(worker_of(supervisor), SIGKILL);
    CHECK(Session::wait_for(supervisor) == 1);
  }
  SECTION("kill -9, and then the next run") {
    const std::string worker = "/proc/" + std::to_string(worker_of(supervisor)) + "/exe";
    kill(supervisor, SIGKILL);
    Session::wait_for(supervisor);
    wait_until([&] { return !fs::exists(worker); });
    CHECK_FALSE(session.disk_is_as_before());
    CHECK(session.rib(brief_run).status == 0);
  }
  CHECK(session.disk_is_as_before());
}

TEST_CASE("a write that finds no room fails its point, and the others are kept") {
  const Prepared session("workload = 'files'\nsize = ['64KiB', '4MiB']\n");
  const ProcessResult result = session.rib(brief_run, {}, {"prlimit", "--fsize=2000000"});
  CHECK(result.status == 1);
  const std::vector<CsvRow> rows = session.rows({"summary", "s.db"});
  CHECK(rows.front().at("runs") == "2");
  CHECK(rows.back().at("status") == "failed");
  CHECK_THAT(rows.back().at("reason"), Says("0.data: File too large"));
  CHECK(session.disk_is_as_before());
}

TEST_CASE("too little space, tmpfs and a missing input are refused before anything is written") {
  const Prepared session(small_files);
  const auto refusal = [&](const Words& arguments) {
    const ProcessResult result = session.rib(arguments);
    CHECK(result.status == 2);
    return result.err;
  };
  CHECK_THAT(refusal(run_with({"--set", "measure.size=1024GiB", "--set", "measure.count=128"})),
             Says("of space in"));
  CHECK_THAT(refusal({"run", "e.toml", "-o", "s.db", "--scratch", "/dev/shm"}), Says("is on tmpfs"));
  CHECK_THAT(refusal({"run", "lzw.1", "-o", "s.db", "--set", "measure.input=gone.tar"}),
             Says("gone.tar': No such file"));
  CHECK_FALSE(session.has("s.db"));
  CHECK(session.disk_is_as_before());
}

TEST_CASE("lzw keeps a .Z that gzip restores, and a failed write leaves the earlier one") {
  const Prepared session("workload = 'lzw'\ninput = 'a,\"b\".txt'\noutput = 'out.Z'\n");
  const std::string text = read_file(source_folder() / "docs/workloads.md");
  session.write("a,\"b\".txt", text);
  const CsvRow row = session.rows(brief_run).at(0);
  CHECK(row.at("compressed_bytes") == std::to_string(fs::file_size(session.path("out.Z"))));

  const Words larger = run_with({"--set", "measure.input=" + (build_folder() / "rib").native()});
  CHECK(session.rib(larger, {}, {"prlimit", "--fsize=300000"}).status == 1);
  CHECK_THAT(session.rows({"summary", "s.db"}).back().at("reason"), Says("out.Z: File too large"));
  CHECK(run_process({"gzip", "-dc", session.path("out.Z")}).out == text);
}

TEST_CASE("lzw and files interfere with each other, in turn or from another core") {
  const std::string lzw = "workload = 'lzw'\nsize = '64KiB'\n";
  const bool lzw_is_measured = GENERATE(true, false);
  const Prepared session((lzw_is_measured ? lzw : small_files) + "[[interfere]]\n" +
                         (lzw_is_measured ? small_files + "access = ['read', 'write']\n" : lzw) +
                         "placement = ['interleaved', 'other-core']\n");
  for (const CsvRow& row : session.rows(brief_run)) {
    if (row.at("status") == "skipped") {
      CHECK_THAT(row.at("reason"), Says("another core"));
    } else {
      CHECK(std::stod(row.at("slowdown")) > 0);
    }
  }
  CHECK(session.disk_is_as_before());
}

TEST_CASE("without its plug-in, video names the packages to install") {
  const Session session;
  fs::copy_file(build_folder() / "rib", session.path("rib"));
  const ProcessResult result =
      run_process({session.path("rib"), "run", "video.1", "-o", "s.db"}, {}, session.path());
  CHECK(result.status == 2);
  CHECK_THAT(result.err, Says("libavfilter-dev"));
  // The unknown key ends the command once the files are found.
  CHECK_THAT(run_process({session.path("rib"), "run", "all", "--set", "x=1"}, {}, session.path()).err,
             Says("going on without video.2") && Says("'x'"));
}

}  // namespace
}  // namespace rib::test
