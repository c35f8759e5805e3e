// Workloads over the C interface.

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

/// By the value of `end`: the second phase's row.
std::map<std::string, CsvRow> echoes_of(const Session& session, const std::string& plugin,
                                        const std::string& ends) {
  const ProcessResult result =
      session.rib({"run", plugin + ":echo", "--runs", "1", "--repeats", "3", "--set", "measure.size=1KiB",
                   "--set", "measure.end=" + ends, "--format", "csv"});
  INFO(result.err);
  std::map<std::string, CsvRow> rows;
  for (const CsvRow& row : parse_csv(result.out)) {
    if (row.at("phase") == "second") rows[row.at("measure.end")] = row;
  }
  const CsvRow& well = rows.at("well");
  CHECK(well.at("total") == "1028.5");
  CHECK(std::stod(well.at("ns_per_op")) == Approx(std::stod(well.at("ns")) / 5));
  CHECK_THAT(well.at("flags"), Says("word"));
  CHECK(rows.at("skip").at("status") + " " + rows.at("skip").at("reason") == "skipped planted skip");
  CHECK(rows.at("fail").at("status") + " " + rows.at("fail").at("reason") == "failed planted failure");
  return rows;
}

std::string names_that_ran(const std::vector<CsvRow>& rows) {
  Words names;
  for (const CsvRow& row : rows) {
    if (row.at("status") == "ok") names.push_back(row.at("measure.workload"));
  }
  std::ranges::sort(names);
  return join(names, " ");
}

TEST_CASE("a C workload has parameters, phases and figures, and can skip or fail") {
  const auto rows =
      echoes_of(Session(), source_folder() / "tests/plugins/echo.c", "[well,skip,fail,mistake]");
  CHECK_THAT(rows.at("mistake").at("reason"), Says("undeclared"));
}

TEST_CASE("a C function is called once in a sample, and in batches by a warm ab") {
  const Session session;
  const std::string source = source_folder() / "examples/checksum.c";
  CHECK(names_that_ran(session.rows({"run", source, "--runs", "1", "--repeats", "2"})) == "checksum sum");
  session.write("one.c", "#include <rib/rib.h>\nstatic int one(void) { return 1; }\nRIB_FUNCTION(one)\n");
  const std::string most = "SELECT max(operations) FROM samples";
  REQUIRE(session.rib({"run", "one.c", "--runs", "1", "-o", "single.db"}).status == 0);
  CHECK(session.query("single.db", most) == "1");
  REQUIRE(session.rib({"ab", "one.c", "./one.c", "--under", "warm", "--runs", "2", "-o", "ab.db"}).status ==
          0);
  CHECK(std::stoi(session.query("ab.db", most)) > 10);
}

TEST_CASE("a plug-in for another version of the C interface is refused") {
  const Session session;
  session.write("new.c",
                "#include <rib/rib.h>\n#undef RIB_C_VERSION\n#define RIB_C_VERSION 99\n"
                "static void f(void) {}\nRIB_FUNCTION(f)\n");
  CHECK_THAT(session.rib({"run", "new.c"}).err, Says("rebuild it"));
}

TEST_CASE("Rust workloads run, and a panic fails only its point") {
  if (run_process({"sh", "-c", "command -v cargo"}).status != 0) {
    WARN("cargo is not installed, so the Rust crate is not tested");
    return;
  }
  const Session session;
  for (const std::string crate : {"framework/sdk/rust", "examples/rust", "tests/plugins/rust"}) {
    // A copy, since cargo writes a lock file beside the manifest.
    std::filesystem::create_directories(session.path(crate));
    std::filesystem::copy(source_folder() / crate / "Cargo.toml", session.path(crate));
    std::filesystem::copy(source_folder() / crate / "src", session.path(crate) / "src");
    const ProcessResult built =
        run_process({"cargo", "build", "--release", "--offline", "--target-dir", session.path("target")}, {},
                    session.path(crate));
    INFO(built.err);
    REQUIRE(built.status == 0);
  }
  CHECK(names_that_ran(session.rows({"run", "target/release/librib_example.so", "--runs", "1", "--repeats",
                                     "2"})) == "btree-lookup format_number");
  const std::string plugin = "target/release/librib_test_plugin.so";
  const CsvRow panicked = echoes_of(session, plugin, "[well,skip,fail,panic]").at("panic");
  CHECK(panicked.at("status") + " " + panicked.at("reason") == "failed panicked: planted panic");
  const ProcessResult result = session.rib({"run", plugin + ":panics", "--format", "csv"});
  CHECK(result.status == 1);
  CHECK(parse_csv(result.out).at(0).at("reason") == "panicked: planted 7");
}

}  // namespace
}  // namespace rib::test
