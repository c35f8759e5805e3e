#include "base/files.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

namespace fs = std::filesystem;

/// The manual's first example, so that what it shows is known to work.
std::string manual_example() {
  const std::string page = read_file(source_folder() / "docs/own-code.md");
  const std::size_t start = page.find("```cpp\n") + 7;
  return page.substr(start, page.find("```", start) - start);
}

TEST_CASE("a copied rib compiles the manual's example from any folder, and measures it") {
  const Session session;
  const std::string folder = "my $(code), 'too'";
  session.write(folder + "/sum.cpp", manual_example());
  session.write(folder + "/sum.toml",
                "plugin = 'sum.cpp'\nruns = 1\nrepeats = 2\n[measure]\nworkload = 'sum'\n");
  fs::copy_file(build_folder() / "rib", session.path("rib"));
  const auto variant = [&] {
    const ProcessResult result =
        run_process({"env", "XDG_CACHE_HOME=" + session.path("cache").native(), "./rib", "run",
                     folder + "/sum.toml", "-o", "s.db", "--format", "csv"},
                    {}, session.path());
    INFO(result.err);
    REQUIRE(result.status == 0);
    const CsvRow row = parse_csv(result.out).at(0);
    CHECK(row.at("status") == "ok");
    CHECK(std::stod(row.at("ns")) == Approx(2048 * std::stod(row.at("ns_per_op"))));
    return row.at("variant");
  };
  const std::string first = variant();
  CHECK(variant() == first);
  session.write(folder + "/sum.cpp", manual_example() + "RIB_REGISTER(Sum, \"edited\", \"\");\n");
  CHECK(variant() != first);
}

TEST_CASE("the shipped examples compile and run") {
  const Session session;
  Words command = {"run", "examples.toml", "-o", "s.db"};
  for (const std::string name : {"hash_table", "large_code", "sqlite_query"})
    command.insert(command.end(), {"--plugin", source_folder() / "examples" / (name + ".cpp")});
  session.write("examples.toml",
                "runs = 1\nrepeats = 2\n[measure]\nworkload = ['hash-table', 'large-code', 'sqlite-query']\n"
                "[[interfere]]\nworkload = 'empty'\n");
  const std::vector<CsvRow> rows = session.rows(command);
  REQUIRE(rows.size() == 3);
  for (const CsvRow& row : rows) CHECK(row.at("status") == "ok");
}

TEST_CASE("the compiler gets the user's flags in order, and its words come back unchanged") {
  const Session session;
  session.write("in/a.cpp",
                "\xef\xbb\xbf //RIB-Flags : -lone '@DIR@/two words.a'\r\n// rib-flags: -lthree\r\n");
  session.write("compiler.sh", "printf '<%s>' \"$@\" >&2; exit 1\n");
  const ProcessResult result =
      session.rib({"list", "--plugin", "in/a.cpp"},
                  {"CXX=sh compiler.sh", "CXXFLAGS=-O3 -DA=\"b c\"", "LDFLAGS=-Lx", "LDLIBS=-lfour"});
  const std::string folder = fs::canonical(session.path("in"));
  CHECK(result.status == 2);
  CHECK_THAT(result.err, Says("<-O3><-DA=b c><-Lx><" + folder + "/a.cpp>"));
  CHECK_THAT(result.err, Says("<-lone><" + folder + "/two words.a><-lthree><-lfour>"));
}

TEST_CASE("a plug-in that cannot be built or loaded is refused with the cause") {
  const Session session;
  session.write("broken.cpp", "\n#error on purpose\n");
  session.write("unlinked.cpp", "void elsewhere();\n[[gnu::constructor]] void call() { elsewhere(); }\n");
  session.write("bare.cpp", "int nothing;\n");
  session.write("command.cpp", "// rib-flags: $(touch ran)\n");
  session.write("text.so", "not a library");
  const auto refusal = [&](const std::string& plugin, const Words& environment = {}) {
    const ProcessResult result =
        session.rib({"run", "quickstart", "-o", "s.db", "--plugin", plugin}, environment);
    CHECK(result.status == 2);
    return result.err;
  };
  CHECK_THAT(refusal("broken.cpp"), Says("broken.cpp:2:2: ") && Says("on purpose"));
  CHECK_THAT(refusal("unlinked.cpp"), Says("did not compile") && Says("elsewhere"));
  CHECK_THAT(refusal("bare.cpp"), Says("bare.cpp holds no workload"));
  CHECK_THAT(refusal("bare.cpp", {"CXX=no-such-compiler"}), Says("set CXX"));
  CHECK_THAT(refusal("command.cpp"), Says("command.cpp:1: cannot split"));
  CHECK_THAT(refusal("absent.cpp"), Says("absent.cpp: No such file"));
  CHECK_THAT(refusal("text.so"), Says("give its .cpp file"));
  CHECK(!session.has("ran"));
  CHECK(!session.has("s.db"));
}

}  // namespace
}  // namespace rib::test
