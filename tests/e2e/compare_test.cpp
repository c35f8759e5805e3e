#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

void measure_checkout(const Session& session, const std::string& folder, const std::string& input,
                      const std::string& runs = "2") {
  session.write(folder + "/e.toml", "repeats = 2\n[measure]\nworkload = 'lzw'\ninput = 'text'\n");
  session.write(folder + "/text", input);
  // `size` is for generated text, so it must not label a row that read a file.
  REQUIRE(session.rows({"run", folder + "/e.toml", "--runs", runs, "-o", folder + ".db"})
              .at(0)
              .at("measure.size")
              .empty());
}

TEST_CASE("compare pairs the same input in two checkouts, and gives no ratio for another") {
  const Session session;
  measure_checkout(session, "old", "some text");
  measure_checkout(session, "same", "some text");
  measure_checkout(session, "other", "some longer text");
  CHECK(!session.rows({"compare", "old.db", "same.db"}).at(0).at("ratio").empty());
  const CsvRow other = session.rows({"compare", "old.db", "other.db"}).at(0);
  CHECK(other.at("ratio") + other.at("verdict") == "unclear");
  CHECK_THAT(other.at("reason"), Says("input file differ"));
}

TEST_CASE("compare shows flags, and --fail-above does not pass a point that it cannot judge") {
  const Session session;
  measure_checkout(session, "old", "some text");
  measure_checkout(session, "new", "some text", "1");
  CHECK_THAT(session.rows({"compare", "old.db", "new.db"}).at(0).at("flags"), Says("one-run"));
  session.write("empty.toml", "runs = 2\n[measure]\nworkload = 'empty'\n");
  for (const char* const store : {"old.db", "new.db"})
    REQUIRE(session.rib({"run", "empty.toml", "-o", store}).status == 0);
  const ProcessResult result = session.rib({"compare", "old.db", "new.db", "--fail-above", "100000%"});
  CHECK(result.status == 3);
  CHECK_THAT(result.err, Says("1 point could not be judged"));
}

}  // namespace
}  // namespace rib::test
