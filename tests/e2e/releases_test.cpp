// What users wrote and stored with each store format, kept under tests/releases as it was.

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

/// Later releases may add columns, and format 3 added the rows of probes. Decimals may differ in their last
/// digits between processors.
void check_holds(std::vector<CsvRow> now, const std::filesystem::path& kept) {
  const std::vector<CsvRow> then = parse_csv(read_file(kept));
  if (!then.at(0).contains("quantity"))
    std::erase_if(now, [](CsvRow& row) { return !row["quantity"].empty() || !row["curve"].empty(); });
  REQUIRE(now.size() == then.size());
  for (std::size_t i = 0; i < then.size(); ++i) {
    for (const auto& [column, cell] : then[i]) {
      CAPTURE(kept, i, column);
      const std::string& found = now[i].at(column);
      if (found != cell) CHECK(std::stod(found) == Approx(std::stod(cell)));
    }
  }
}

/// Copies a format's files into the session, and checks that its store gives what it gave then.
void open_kept_store(const Session& session, const std::string& format) {
  std::filesystem::copy(source_folder() / "tests/releases" / format, session.path());
  check_holds(session.rows({"export", "store.sqlite"}), session.path("export.csv"));
  check_holds(session.rows({"summary", "store.sqlite"}), session.path("summary.csv"));
  REQUIRE(session.rib({"report", "store.sqlite", "-o", "page.html"}).status == 0);
  CHECK_THAT(read_file(session.path("page.html")), Says("Kept") && Says("l1d_size") && Says("sqlite3"));
  REQUIRE(session.rib({"merge", "store.sqlite", "-o", "merged.db"}).status == 0);
  check_holds(session.rows({"export", "merged.db"}), session.path("export.csv"));

  const std::vector<CsvRow> rows = session.rows({"summary", "store.sqlite"});
  const auto probed =
      std::ranges::count_if(rows, [](const CsvRow& row) { return !row.at("quantity").empty(); });
  CHECK(probed >= 17);
  std::filesystem::copy(session.path("store.sqlite"), session.path("migrated.db"));
  REQUIRE(session.rib({"merge", "merged.db", "-o", "migrated.db"}).status == 0);
  CHECK(session.query("migrated.db", "SELECT count(quantity) FROM summary") == std::to_string(probed));
}

TEST_CASE("the store, experiment file and plug-in of format 2 still open and run") {
  const Session session;
  open_kept_store(session, "format-2");
  check_holds(session.rows({"summary", "merged.db", "--answers"}), session.path("answers.csv"));
  const std::vector<CsvRow> rows = session.rows({"run", "experiment.toml", "-o", "store.sqlite"});
  REQUIRE(rows.size() == 2);
  for (const CsvRow& row : rows) CHECK(row.at("status") + row.at("sum") == "ok2.5");
}

TEST_CASE("a store of format 2 keeps the answer of every study, before and after it is migrated") {
  const Session session;
  std::filesystem::copy(source_folder() / "tests/releases/format-2", session.path());
  for (const bool is_migrated : {false, true}) {
    CAPTURE(is_migrated);
    check_holds(session.rows({"summary", "studies.sqlite", "--answers"}),
                session.path("studies-answers.csv"));
    CHECK(session.query("studies.sqlite", "SELECT count(*) FROM samples") == "5646");
    CHECK(std::stod(session.rows({"predict", "--from", "studies.sqlite"}).at(0).at("predicted")) ==
          Approx(1.28858).epsilon(0.01));
    CHECK(session.rows({"model", "studies.sqlite"}).at(0).at("model") == "fft under data trashing");
    CHECK_THAT(session.rib({"plot", "studies.sqlite"}).out,
               Says("explain-bm-price") && Says("bench-price") && Says("sensitivity-fft"));
    CHECK_THAT(session.rib({"report", "studies.sqlite", "-o", "/dev/stdout"}).out,
               Says("Failed gates") && Says("takes 10.45 times as long") && Says("Why is BM_Price") &&
                   Says("1 earlier answer") && Says("benchmarks of price.cpp") &&
                   Says("What is fft sensitive to") && Says("Beside lzw, fft takes 1.289 times"));
    REQUIRE(session.rib({"merge", "studies.sqlite", "-o", "copy.db"}).status == 0);
    REQUIRE(session.rib({"merge", "copy.db", "-o", "studies.sqlite"}).status == 0);
  }
}

TEST_CASE("the store, experiment file and plug-in of format 3 still open and run") {
  const Session session;
  open_kept_store(session, "format-3");
  check_holds(session.rows({"summary", "merged.db", "--answers"}), session.path("answers.csv"));
  CHECK_THAT(read_file(session.path("page.html")), Says("What does sharing cost inside") && Says("Python 3"));
  const std::vector<CsvRow> rows = session.rows({"run", "experiment.toml", "-o", "store.sqlite"});
  REQUIRE(rows.size() == 2);
  for (const CsvRow& row : rows) CHECK(row.at("status") == "ok");
}

TEST_CASE("the store, experiment file and plug-in of format 1 still open and run") {
  const Session session;
  open_kept_store(session, "format-1");

  const std::size_t before = session.rows({"export", "store.sqlite"}).size();
  const ProcessResult result =
      session.rib({"run", "experiment.toml", "-o", "store.sqlite", "--format", "csv"});
  INFO(result.err);
  std::vector<std::string> outcomes;
  for (const CsvRow& row : parse_csv(result.out)) {
    if (row.at("phase") == "sum") outcomes.push_back(row.at("status") + row.at("scaled"));
  }
  CHECK(join(outcomes, " ") == "ok384 skipped failed ok768 skipped failed");
  CHECK(session.rows({"export", "store.sqlite"}).size() > before);
}

TEST_CASE("programs with regions from format 1 are still profiled, into its store", "[profile]") {
  const std::string format = "format-1";
  const Session session;
  std::filesystem::copy(source_folder() / "tests/releases" / format / "store.sqlite", session.path());
  const std::string program = build_folder() / "tests/profiled" / (format + "-regions");
  REQUIRE(session.rib({"profile", "-o", "store.sqlite", "--", program}).status == 0);
  std::map<std::string, std::string> counts;
  for (const CsvRow& row : session.rows({"summary", "store.sqlite"})) {
    if (row.at("kind") == "region") counts[row.at("name")] = row.at("count");
  }
  CHECK(counts ==
        decltype(counts){
            {"pass", "3"}, {"macro", "1"}, {"macro again", "1"}, {"pointer", "3"}, {"string", "3"}});
}

}  // namespace
}  // namespace rib::test
