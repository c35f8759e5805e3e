// Stores that are migrated, locked by other programs, merged and killed.

#include <unistd.h>

#include <csignal>
#include <random>

#include "base/files.hpp"
#include "store/database.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

namespace fs = std::filesystem;

const std::string one_chase = "runs = 2\nrepeats = 3\n[measure]\nworkload = 'pointer-chase'\n";

void copy_format_1(const Session& session, const std::string& name) {
  fs::copy_file(source_folder() / "tests/releases/format-1/store.sqlite", session.path(name),
                fs::copy_options::overwrite_existing);
}

/// Another program's query that has not been read to its end.
struct OpenQuery {
  explicit OpenQuery(const fs::path& store) : database(store, false) { query.next(); }

  Database database;
  Statement query{database, "SELECT * FROM sample"};
};

/// Kills rib at a random time, or as soon as it has begun to write.
void kill_in_mid_write(const Session& session, const Words& command, const std::string& store,
                       std::mt19937& random) {
  const pid_t rib = session.start(command);
  for (int polls = 0; polls < 2000 && !session.has(store + "-journal"); ++polls) usleep(100);
  usleep(static_cast<useconds_t>(random() % 8000));
  kill(rib, SIGKILL);
  Session::wait_for(rib);
}

TEST_CASE("reading leaves a store of format 1 as it is, and a writer migrates it", "[sanitized]") {
  const Session session;
  copy_format_1(session, "s.db");
  const std::string before = read_file(session.path("s.db"));
  const std::vector<CsvRow> samples = session.rows({"export", "s.db"});
  for (const Words& command : {Words{"summary", "s.db"},
                               {"summary", "s.db", "--answers"},
                               {"report", "s.db"},
                               {"compare", "s.db", "s.db"},
                               {"merge", "s.db", "-o", "other.db"}})
    CHECK(session.rib(command).status == 0);
  CHECK(read_file(session.path("s.db")) == before);

  const std::string viewed = session.query("s.db", "SELECT count(*) || ' ' || sum(ticks) FROM samples");
  REQUIRE(session.rib({"merge", "other.db", "-o", "s.db"}).status == 0);
  CHECK(session.query("s.db", "PRAGMA user_version") == "2");
  CHECK(session.query("s.db", "PRAGMA foreign_key_check").empty());
  CHECK(session.query("s.db", "SELECT count(*) || ' ' || sum(ticks) FROM samples") == viewed);
  CHECK(session.rows({"export", "s.db"}) == samples);
}

TEST_CASE("a migration that is killed leaves a whole store") {
  const Session session;
  copy_format_1(session, "old.db");
  const std::vector<CsvRow> samples = session.rows({"export", "old.db"});
  std::mt19937 random(3);
  for (int kills = 0; kills < 20; ++kills) {
    fs::remove(session.path("s.db-journal"));
    copy_format_1(session, "s.db");
    kill_in_mid_write(session, {"merge", "old.db", "-o", "s.db"}, "s.db", random);
    REQUIRE(session.rows({"export", "s.db"}) == samples);
    REQUIRE(session.query("s.db", "PRAGMA integrity_check") == "ok");
  }
}

TEST_CASE("a merge that is killed leaves only the store and its journal, and an empty part is passed over") {
  const Session session;
  session.write("e.toml", one_chase);
  session.write("empty.db", "");
  REQUIRE(session.rib({"run", "e.toml", "-o", "part.db", "--repeats", "20000"}).status == 0);
  REQUIRE(session.rib({"run", "e.toml", "-o", "start.db"}).status == 0);
  std::mt19937 random(4);
  for (int kills = 0; kills < 10; ++kills) {
    fs::remove(session.path("s.db-journal"));
    fs::copy_file(session.path("start.db"), session.path("s.db"), fs::copy_options::overwrite_existing);
    kill_in_mid_write(session, {"merge", "part.db", "-o", "s.db"}, "s.db", random);
    for (const fs::directory_entry& entry : fs::directory_iterator(session.path()))
      REQUIRE_THAT(entry.path().filename(), !Says("-mj") && !Says("part.db-"));
    REQUIRE(session.query("s.db", "PRAGMA integrity_check") == "ok");
  }
  CHECK_THAT(session.rib({"merge", "empty.db", "part.db", "-o", "s.db"}).err,
             Says("empty.db is empty, and is left out"));
  CHECK(session.query("s.db", "SELECT count(*) FROM samples") == "40006");
}

TEST_CASE(
    "a store that another program is reading can be read and merged from, and a writer says why it waits") {
  const Session session;
  session.write("e.toml", one_chase);
  REQUIRE(session.rib({"run", "e.toml", "-o", "s.db"}).status == 0);
  const OpenQuery reader(session.path("s.db"));
  const pid_t waiting = session.start({"run", "e.toml", "-o", "s.db"});
  CHECK(session.rib({"merge", "s.db", "-o", "other.db"}).status == 0);
  CHECK(session.rows({"summary", "s.db"}).at(0).at("runs") == "2");
  kill(waiting, SIGINT);
  CHECK(Session::wait_for(waiting) != 0);

  const ProcessResult result = session.rib({"run", "e.toml", "-o", "s.db", "--budget", "1s"});
  CHECK(result.status == 1);
  CHECK_THAT(result.err, Says("Waiting for another program that has s.db locked"));
}

TEST_CASE("runs that meet a locked store when the command must stop are kept beside it, and taken in later") {
  const Session session;
  session.write(
      "e.toml",
      "runs = 9\nrepeats = 1\n[measure]\nworkload = 'faulty'\nfault = 'third-waits'\nmark = 'mark'");
  const pid_t rib = session.start({"run", "e.toml", "-o", "s.db", "--plugin", test_plugin()});
  wait_until([&] { return !read_setting(session.path("mark")).value_or("").empty(); });
  {
    const OpenQuery reader(session.path("s.db"));
    fs::remove(session.path("mark"));  // which lets the third run end
    wait_until([&] { return read_setting(session.path("mark.done")).has_value(); });
    wait_until([&] {
      return read_setting("/proc/" + *read_setting(session.path("mark.done")) + "/status") == std::nullopt;
    });
    kill(rib, SIGINT);
    CHECK(Session::wait_for(rib) != 0);
  }
  CHECK(std::stoi(session.rows({"summary", "s.db"}).at(0).at("runs")) < 3);
  session.write("other.toml", one_chase);
  REQUIRE(session.rib({"run", "other.toml", "-o", "s.db"}).status == 0);
  CHECK(std::stoi(session.rows({"summary", "s.db"}).at(0).at("runs")) >= 3);
}

TEST_CASE("the summary table has what rib summary prints, and never rows that are out of date",
          "[sanitized]") {
  const Session session;
  session.write("e.toml", one_chase + "[[interfere]]\nworkload = 'stream'\nsize = 4096");
  const CsvRow row = session.rows({"run", "e.toml", "-o", "s.db"}).at(0);
  for (const std::string column : {"slowdown_low", "p99_ns", "interfere1.size", "runs"})
    CHECK(std::stod(session.query("s.db", "SELECT \"" + column + "\" FROM summary")) ==
          Approx(std::stod(row.at(column))));
  REQUIRE(session.rib({"run", "e.toml", "-o", "t.db"}).status == 0);
  REQUIRE(session.rib({"merge", "t.db", "-o", "s.db"}).status == 0);
  CHECK(session.query("s.db", "SELECT group_concat(runs) FROM summary") == "4");
}

TEST_CASE("points that name the LLC resume, merge and compare by what was written") {
  const Session session;
  session.write("e.toml",
                "runs = 2\nrepeats = 1\n[measure]\nworkload = 'stream'\nsize = ['LLC/64', {from = 'LLC/32', "
                "to = 'llc/16', times = 2}]");
  const std::vector<CsvRow> first = session.rows({"run", "e.toml", "-o", "a.db"});
  REQUIRE(first.size() == 3);
  CHECK(std::stol(first[2].at("measure.size")) == 4 * std::stol(first[0].at("measure.size")));

  // A machine of the same kind, which has measured another size.
  session.write("other.toml", one_chase);
  REQUIRE(session.rib({"run", "other.toml", "-o", "b.db"}).status == 0);
  const std::string kept = session.query("a.db", "SELECT value FROM state WHERE key = 'rib/conditions'");
  static_cast<void>(
      session.query("b.db", "INSERT OR REPLACE INTO state VALUES (1, 'rib/conditions', '196608" +
                                kept.substr(kept.find(' ')) + "')"));
  CHECK(session.rows({"run", "e.toml", "-o", "b.db"}).at(0).at("measure.size") == "3072");
  CHECK(!session.rows({"compare", "a.db", "b.db"}).back().at("ratio").empty());

  REQUIRE(session.rib({"merge", "b.db", "-o", "a.db"}).status == 0);
  const std::vector<CsvRow> merged = session.rows({"run", "e.toml", "-o", "a.db", "--resume", "--runs", "5"});
  REQUIRE(merged.size() == 3);
  for (const CsvRow& row : merged) CHECK(row.at("runs") == "5");
}

TEST_CASE("unsound conditions in a store are replaced, but not the LLC that its points were sized by") {
  const Session session;
  session.write("plain.toml", one_chase);
  session.write("e.toml", one_chase + "size = 'LLC/64'\n");
  REQUIRE(session.rib({"run", "plain.toml", "-o", "s.db"}).status == 0);
  const auto kept_after = [&](const std::string& planted) {
    static_cast<void>(session.query(
        "s.db", "INSERT OR REPLACE INTO state VALUES (1, 'rib/conditions', '" + planted + "')"));
    REQUIRE(session.rib({"run", "e.toml", "-o", "s.db"}).status == 0);
    return session.query("s.db", "SELECT value FROM state WHERE key = 'rib/conditions'");
  };
  CHECK(std::stol(kept_after("0 0 0")) > 0);
  const std::string mended = kept_after("196608 131072 131072 doubtful");
  CHECK(mended.starts_with("196608 "));
  CHECK_THAT(mended, !Says(" 131072 131072"));
}

}  // namespace
}  // namespace rib::test
