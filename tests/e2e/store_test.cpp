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
  CHECK(session.query("s.db", "PRAGMA user_version") == "3");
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

TEST_CASE("a store of format 1 keeps the user's own objects, even those with names that RIB now uses") {
  const Session session;
  copy_format_1(session, "s.db");
  const std::vector<CsvRow> rows = session.rows({"summary", "s.db"});
  Database(session.path("s.db"), false).execute(R"(
      CREATE TABLE "Summary" (note); INSERT INTO summary VALUES ('mine');
      CREATE VIEW notes AS SELECT note FROM summary;
      CREATE VIEW answer AS SELECT 42;
      CREATE VIEW broken AS SELECT * FROM gone;
      CREATE INDEX by_role ON series (role);
      CREATE INDEX point_by_key ON point (phases);
      DROP TABLE region_sample; DROP TABLE profile; CREATE TABLE profile AS SELECT 7;)");
  const std::size_t points = static_cast<std::size_t>(std::ranges::count_if(
      rows, [](const CsvRow& row) { return !(row.at("phase") + row.at("quantity")).empty(); }));
  CHECK(session.rows({"summary", "s.db"}).size() == points);
  session.write(
      "e.toml",
      one_chase + "[[interfere]]\nworkload = 'data-chain'\naccessed = '8KiB'\n[baseline]\nsize = '4KiB'\n");
  const ProcessResult result = session.rib({"run", "e.toml", "-o", "s.db"});
  CHECK(result.status == 0);
  CHECK_THAT(result.err, Says("is now called 'summary_own'"));
  CHECK(session.query("s.db", "SELECT note FROM notes") == "mine");
  CHECK(session.query("s.db", "SELECT * FROM answer_own") == "42");
  CHECK(session.query("s.db", "SELECT * FROM profile_own") == "7");
  CHECK(session.query("s.db",
                      "SELECT count(*) FROM sqlite_schema WHERE name IN ('by_role', 'point_by_key_own')") ==
        "2");
  CHECK(session.query("s.db", "PRAGMA integrity_check") == "ok");
  CHECK(session.rows({"summary", "s.db"}).size() == points + 1);
}

TEST_CASE("a store that a viewer holds in WAL mode is read and written") {
  const Session session;
  session.write("e.toml", one_chase);
  REQUIRE(session.rib({"run", "e.toml", "-o", "s.db"}).status == 0);
  const Database viewer(session.path("s.db"), false);
  viewer.execute("PRAGMA journal_mode = WAL; CREATE TABLE own AS SELECT zeroblob(100000)");
  CHECK(session.rows({"summary", "s.db"}).at(0).at("runs") == "2");
  CHECK(session.rows({"run", "e.toml", "-o", "s.db"}).at(0).at("runs") == "4");
  CHECK(Statement(viewer, "SELECT count(*) FROM measurement").only_integer() == 4);
}

TEST_CASE("a probe that is stopped while a reader locks the store ends by the signal, and is kept") {
  const Session session;
  session.write("e.toml", one_chase);
  REQUIRE(session.rib({"run", "e.toml", "-o", "s.db"}).status == 0);
  {
    const OpenQuery reader(session.path("s.db"));
    const pid_t rib = session.start({"probe", "--budget", "1ms", "-o", "s.db"});
    // It blocks the signal once it has its result.
    wait_until([&] {
      return read_file("/proc/" + std::to_string(rib) + "/status").find("SigBlk:\t000000000001400") !=
             std::string::npos;
    });
    kill(rib, SIGTERM);
    CHECK(Session::wait_for(rib) == 128 + SIGTERM);
  }
  REQUIRE(session.rib({"run", "e.toml", "-o", "s.db"}).status == 0);
  CHECK(session.query("s.db", "SELECT count(*) FROM probe") == "1");
}

TEST_CASE("an interrupted batch has its summary table, and its samples say when and how fast their run was") {
  const Session session;
  session.write("e.toml", one_chase);
  const pid_t rib = session.start({"run", "e.toml", "--runs", "100000", "-o", "s.db"});
  wait_until([&] { return parse_csv(session.rib({"export", "s.db"}).out).size() > 6; });
  kill(rib, SIGINT);
  CHECK(Session::wait_for(rib) == 128 + SIGINT);
  CHECK(session.query("s.db", "SELECT runs FROM summary") ==
        session.query("s.db", "SELECT count(*) FROM measurement"));
  const CsvRow first = session.rows({"export", "s.db"}).front();
  CHECK(session.query("s.db", "SELECT started || flags FROM samples WHERE run = 1") ==
        first.at("started") + first.at("flags"));
  CHECK(std::stod(session.query("s.db", "SELECT core_ghz FROM samples WHERE run = 1")) ==
        Approx(std::stod(first.at("core_ghz"))));
  CHECK(first.at("started").ends_with('Z'));
}

}  // namespace
}  // namespace rib::test
