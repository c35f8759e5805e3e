#include <fcntl.h>

#include <set>

#include "base/files.hpp"
#include "base/text.hpp"
#include "platform/mapping.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

std::vector<CsvRow> rows_of_files(const Session& session, const std::string& settings,
                                  const Words& more = {}) {
  session.write("e.toml", "runs = 1\nrepeats = 1\nwarmup = 0\n[measure]\nworkload = 'files'\n" + settings);
  Words words = {"run", "e.toml", "-o", "s.db"};
  words.insert(words.end(), more.begin(), more.end());
  return session.rows(words);
}

TEST_CASE("files has write rows only where they are asked for") {
  const auto [settings, phases] =
      GENERATE(table<std::string, std::string>({{"", "write read "},
                                                {"cached = 1", "read "},
                                                {"[baseline]\nread_block = '4K'", "read "},
                                                {"read_block = '4K'\nsync = false", "write read "},
                                                {"read_block = '4K'\nphases = 'both'", "write read "},
                                                {"write_block = '4K'\nphases = ' Read'", "read "}}));
  const Session session;
  std::string found;
  for (const CsvRow& row : rows_of_files(session, "size = '64K'\n" + settings))
    found += row.at("phase") + " ";
  CHECK(found == phases);
}

TEST_CASE("files reads a user's folder at each cached share, leaves it as it was, and gives a model") {
  const Session session;
  session.shell(
      "mkdir -p data/more && head -c 1048576 /dev/urandom >data/a && cp data/a 'data/more/b c' && : "
      ">data/empty");
  const std::string listing = "find data -printf '%p %s %T@ %i\\n' | sort >";
  session.shell(listing + "before");
  const std::vector<CsvRow> rows = rows_of_files(session, "path = 'data'\ncached = [0, 0.5, 1]\n");
  REQUIRE(rows.size() == 3);
  for (const CsvRow& row : rows) {
    CHECK(std::stod(row.at("fetched_bytes")) ==
          Approx((1 - std::stod(row.at("measure.cached"))) * (2 << 20)).margin(16'384));
    CHECK(std::stod(row.at("iops")) == Approx(64 / std::stod(row.at("ns")) * 1e9));
  }
  CHECK(session.rows({"model", "s.db"}).at(1).at("degree") == "0.5");
  CHECK_THAT(session.rib({"run", "e.toml", "-o", "s.db", "--set", "measure.phases=both"}).err,
             Says("never written"));
  CHECK_THAT(session.rib({"run", "e.toml", "-o", "s.db", "--set", "measure.path=gone"}).err,
             Says("gone' is no file"));
  session.shell(listing + "after");
  CHECK(read_file(session.path("after")) == read_file(session.path("before")));
}

TEST_CASE("on tmpfs, files leaves out only the points that need a cold read") {
  const Session session;
  const std::vector<CsvRow> rows =
      rows_of_files(session, "size = '64K'\ncached = [0.5, 1]\n", {"--scratch", "/dev/shm"});
  CHECK_THAT(rows.at(0).at("reason"), Says("is on tmpfs"));
  CHECK(rows.at(1).at("status") == "ok");
}

// Each run notes how many pages of each file it finds cached, and leaves them all cached.
const std::string noting_line = "fincore -rno PAGES one dir/two | xargs >>log; cat one dir/two";

void write_inputs(const Session& session) {
  session.shell("mkdir dir && head -c 65536 /dev/urandom >one && cp one dir/two");
}

std::set<std::string> noted(const Session& session) {
  const std::vector<std::string> lines = split(trim(read_file(session.path("log"))), '\n');
  return {lines.begin(), lines.end()};
}

TEST_CASE("every run of a program finds its uncached files cold, and is timed by the wall clock") {
  const Session session;
  write_inputs(session);
  session.write("e.toml", "runs = 1\nrepeats = 3\n[measure]\nworkload = 'command'\nshell = true\nline = '" +
                              noting_line + "'\nprepare = 'cat one'\nuncached = ['one', 'dir']\n");
  const std::vector<CsvRow> rows = session.rows({"run", "e.toml", "-o", "s.db"});
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].at("measure.clock") == "wall");
  CHECK(noted(session) == std::set<std::string>{"0 0"});

  const ProcessResult result =
      session.rib({"ab", "--commands", "--shell", noting_line, noting_line + " one", "--uncached", "one",
                   "--uncached", "dir", "--runs", "2", "--repeats", "1", "-o", "s.db"});
  CHECK_THAT(result.out,
             Says("wall time, in alternating whole runs, since each run begins with its files out"));
  CHECK_THAT(result.out, Says("When uncached") && !Says("When warm"));
  CHECK(session.rows({"summary", "s.db", "--answers"}).at(0).at("condition") == "uncached");
  CHECK(noted(session) == std::set<std::string>{"0 0"});

  REQUIRE(session.rib({"run", "e.toml", "-o", "s.db", "--set", "baseline.uncached=[]"}).status == 0);
  CHECK(noted(session).size() == 2);
}

TEST_CASE("a file that cannot be made cold fails the program's point, by name") {
  const Session session;
  write_inputs(session);
  const Mapping held = Mapping::shared(FileDescriptor::open(session.path("dir/two"), O_RDWR), 4096);
  session.write("e.toml", "[measure]\nworkload = 'command'\nline = 'true'\n");
  const auto [path, words] = GENERATE(table<std::string, std::string>(
      {{"dir", "dir/two' stayed in memory"}, {"gone", "gone' is no file or folder"}}));
  const ProcessResult result =
      session.rib({"run", "e.toml", "-o", "s.db", "--set", "measure.uncached=" + path});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, Says(words));
}

}  // namespace
}  // namespace rib::test
