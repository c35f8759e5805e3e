#include "base/files.hpp"
#include "base/text.hpp"
#include "platform/affinity.hpp"
#include "platform/topology.hpp"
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
  session.write(
      "compiler.sh",
      "case \" $* \" in *\" $FAIL_AT \"*) printf '<%s>' \"$@\" >&2; exit 1;; esac\nexec c++ \"$@\"\n");
  const auto words_with = [&](const std::string& word) {
    const ProcessResult result =
        session.rib({"list", "--plugin", "in/a.cpp"}, {"CXX=sh compiler.sh", "CXXFLAGS=-O3 -DA=\"b c\"",
                                                       "LDFLAGS=-Lx", "LDLIBS=-lfour", "FAIL_AT=" + word});
    CHECK(result.status == 2);
    return result.err;
  };
  const std::string folder = fs::canonical(session.path("in"));
  CHECK_THAT(words_with("-c"), Says("<-O3><-DA=b c>") && Says("<" + folder + "/a.cpp>"));
  CHECK_THAT(words_with("-lone"),
             Says("<-O3><-DA=b c><-Lx>") && Says("<-lone><" + folder + "/two words.a><-lthree><-lfour>"));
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
  session.write("clash.cpp", replace_all(manual_example(), " public:",
                                         " public: static rib::Declaration declare() { return {.figures = "
                                         "{{\"slowdown\", \"\"}}}; }"));
  CHECK_THAT(refusal("clash.cpp"), Says("declares 'slowdown', a name that is taken"));
  CHECK(!session.has("ran"));
  CHECK(!session.has("s.db"));
}

/// A placement for which this machine has a CPU, if there is one.
std::optional<std::string> possible_placement() {
  const Cpu cpu = choose_cpu(allowed_cpus());
  if (cpu.other_core) return "other-core";
  if (cpu.sibling) return "sibling";
  WARN("With one CPU no co-runner can be tested");
  return std::nullopt;
}

TEST_CASE("a co-runner runs on another CPU beside the measured samples, and its throughput is recorded") {
  const auto placement = possible_placement();
  if (!placement) return;
  const Session session;
  session.write("pair.cpp", R"(
      #include <sched.h>
      #include <atomic>
      #include <rib/workload.hpp>
      std::atomic<int> other_cpu = -1;
      std::atomic<long> calls = 0;
      struct Pair : rib::Workload {
        static rib::Declaration declare() { return {.figures = {{"calls", ""}, {"same_cpu", ""}}}; }
        explicit Pair(const rib::Setup& setup) : measured(setup.role() == rib::Role::measured) {}
        void run(rib::Meter& meter) override {
          meter.start();
          meter.stop();
          if (!measured) other_cpu = sched_getcpu(), ++calls;
          meter.report("calls", calls);
          meter.report("same_cpu", other_cpu == sched_getcpu());
        }
        bool measured;
      };
      RIB_REGISTER(Pair, "pair", "");)");
  session.write("pair.toml",
                "plugin = 'pair.cpp'\nruns = 1\nrepeats = 4\n[measure]\nworkload = 'pair'\n"
                "[[interfere]]\nworkload = 'pair'\nplacement = '" +
                    *placement + "'\n");
  const CsvRow row = session.rows({"run", "pair.toml", "-o", "s.db"}).at(0);
  CHECK(std::stod(row.at("interfere1.ops_per_s")) > 0);
  CHECK(row.at("same_cpu") == "0");

  std::map<std::string, std::vector<double>> calls;
  for (const CsvRow& sample : session.rows({"export", "s.db"}))
    calls[sample.at("role")].push_back(std::stod(sample.at("calls")));
  REQUIRE(calls["baseline"].size() == 4);
  for (std::size_t i = 0; i < 4; ++i) CHECK(calls["measured"].at(i) > calls["baseline"][i]);
}

TEST_CASE("the shipped file readers run together, and a co-runner that throws fails only its point") {
  const auto placement = possible_placement();
  if (!placement) return;
  const Session session;
  const std::vector<CsvRow> rows =
      session.rows({"run", "files.corun", "-o", "s.db", "--runs", "1", "--repeats", "1", "--set",
                    "measure.size=1M", "--set", "measure.phases=both", "--set", "interfere1.size=1M", "--set",
                    "interfere1.placement=" + *placement});
  REQUIRE(rows.size() == 4);
  for (const CsvRow& row : rows) CHECK(std::stod(row.at("interfere1.ops_per_s")) > 0);

  session.write("faulty.toml",
                "runs = 1\nrepeats = 1\n[measure]\nworkload = 'empty'\n[[interfere]]\nworkload = 'faulty'\n"
                "fault = ['throw', 'late-skip', 'none']\nplacement = '" +
                    *placement + "'\n");
  const ProcessResult result =
      session.rib({"run", "faulty.toml", "-o", "s.db", "--plugin", test_plugin(), "--format", "csv"});
  CHECK(result.status == 1);
  CHECK(parse_csv(result.out).at(0).at("reason") == "thrown on purpose");
  CHECK(parse_csv(result.out).at(1).at("status") == "skipped");
  CHECK(parse_csv(result.out).at(2).at("status") == "ok");
}

}  // namespace
}  // namespace rib::test
