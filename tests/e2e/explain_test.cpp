// Which causes a real machine shows is a matter for tests/benchmarks/explain.cpp.

#include <algorithm>
#include <set>

#include "base/files.hpp"
#include "platform/affinity.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

std::string traced_plugin() { return build_folder() / "tests/rib_traced_plugin.so"; }

ProcessResult explain(const Session& session, const std::string& subject, const Words& options = {},
                      const Words& wrapper = {}) {
  Words command = {"explain", subject, "-o",        "s.db", "--footprint", "f.csv",
                   "--runs",  "2",     "--repeats", "1",    "--after",     "10us"};
  command.insert(command.end(), options.begin(), options.end());
  return session.rib(command, {}, wrapper);
}

/// The used bytes of each line of a function or variable, by the line's distance from its first.
using UsedLines = std::map<std::uint64_t, int>;
UsedLines lines_of(const Session& session, const std::string& name) {
  UsedLines lines;
  std::uint64_t first = 0;
  for (const CsvRow& row : parse_csv(read_file(session.path("f.csv")))) {
    if (row.at("name") != name) continue;
    const std::uint64_t line = std::stoull(row.at("address"), nullptr, 16) / 64;
    if (lines.empty()) first = line;
    lines[line - first] = std::stoi(row.at("used_bytes"));
  }
  return lines;
}

#if defined(__x86_64__)

TEST_CASE("source lines need no table of address ranges, which Clang does not write") {
  const Session session;
  session.shell("objcopy --remove-section .debug_aranges " + traced_plugin() + " bare.so");
  REQUIRE(explain(session, "bare.so:known").status == 0);
  CHECK_THAT(read_file(session.path("f.csv")), Says("traced.cpp:"));
}

#if __has_include(<sys/rseq.h>)
TEST_CASE("a trace runs through a restartable sequence") {
  const Session session;
  session.write("f.c", R"(#include <rib/rib.h>
#include <sys/rseq.h>
long counted;
static void f(void) {
  __asm__ volatile(".pushsection .data; .balign 32; 3: .long 0, 0; .quad 1f, 2f - 1f, 4f; .popsection\n"
                   "0: lea 3b(%%rip), %%rax; mov %%rax, %%fs:8(%1)\n"
                   "1: mov %0, %%rax; inc %%rax; mov %%rax, %0\n"
                   "2: jmp 5f; .long 0x53053053; 4: jmp 0b; 5:"
                   : "+m"(counted) : "r"(__rseq_offset) : "rax", "memory");
}
RIB_FUNCTION(f)
)");
  const ProcessResult result = explain(session, "f.c", {"--budget", "6s"});
  CHECK_THAT(result.out, Says("A call runs") && !Says("what the time allowed") && !Says("at most 2000000"));
  CHECK(lines_of(session, "counted") == UsedLines{{0, 8}});
}
#endif

TEST_CASE("the footprint of a call with known lines is exact") {
  const Session session;
  const ProcessResult result = explain(session, traced_plugin() + ":known", {"--format", "csv"});
  REQUIRE(result.status == 0);
  UsedLines every_tenth;
  for (std::uint64_t line = 0; line < 1024; line += 10) every_tenth[line] = 8;
  CHECK(lines_of(session, "traced_table") == every_tenth);
  CHECK(lines_of(session, "traced_leap") == UsedLines{{0, 2}, {2, 5}});
  CHECK(lines_of(session, "untimed_table").empty());
  for (const CsvRow& row : parse_csv(read_file(session.path("f.csv")))) {
    CHECK(row.at("library") == (row.at("name") == "stack" ? "" : "rib_traced_plugin.so"));
    if (row.at("name") == "traced_table") CHECK_THAT(row.at("source"), Says("traced.cpp:"));
  }
  const CsvRow total = parse_csv(result.out).at(0);
  CHECK(total.at("kind") == "total");
  CHECK(std::stod(total.at("coverage")) == 1);
  CHECK(session.rows({"summary", "s.db", "--answers"}).at(0).at("study") == "explain");
}

TEST_CASE("a footprint holds all that one instruction copies or gathers, and no more") {
  const Session session;
  REQUIRE(explain(session, traced_plugin() + ":repeated").status == 0);
  CHECK(lines_of(session, "traced_table") == UsedLines{{0, 32}, {1, 64}, {2, 64}, {3, 40}});
  CHECK(lines_of(session, "traced_copy") == UsedLines{{0, 64}, {1, 64}, {2, 64}, {3, 8}});
  if (!__builtin_cpu_supports("avx2")) return;
  REQUIRE(explain(session, traced_plugin() + ":gathered").status == 0);
  CHECK(lines_of(session, "traced_table") == UsedLines{{0, 4}, {20, 4}, {40, 4}, {70, 4}});
}

TEST_CASE("explain says what a trace leaves out") {
  const auto [workload, said] = GENERATE(table<std::string, std::string>({
      {"random-keys", "Calls differ. That is the union of"},
      {"system-calls", "It makes 3 system calls."},
      {"unmapped", "It makes 2 system calls."},
      {"thread", "up to where it starts a thread"},
      {"endless", "which is what the time allowed"},
  }));
  // On one CPU, since a call that works on several is not explained.
  const ProcessResult result = explain(Session(), traced_plugin() + ":" + workload,
                                       {"--budget", workload == "endless" ? "0.5s" : "60s"},
                                       {"taskset", "-c", std::to_string(allowed_cpus().back())});
  CHECK(result.status == 0);
  CHECK_THAT(result.out, Says(said));
}

TEST_CASE("a trace follows an exception that the call catches") {
  const Session session;
  REQUIRE(explain(session, traced_plugin() + ":thrown").status == 0);
  CHECK(lines_of(session, "traced_table").size() == 103);
}

TEST_CASE("a stripped library's functions go by their addresses") {
  const Session session;
  REQUIRE(run_process({"strip", "-o", session.path("bare.so"), traced_plugin()}).status == 0);
  const ProcessResult result = explain(session, "bare.so:known");
  CHECK(result.status == 0);
  CHECK_THAT(result.out, Says("bare.so is stripped"));
  CHECK_THAT(read_file(session.path("f.csv")), Says("bare.so+0x"));
}

#else

TEST_CASE("explain says that it cannot trace") {
  const Session session;
  CHECK_THAT(explain(session, traced_plugin() + ":known").out, Says("Tracing is not available"));
  CHECK(lines_of(session, "traced_table").empty());
}

#endif

TEST_CASE("explain gives no answer on bad input or a broken workload") {
  const Session session;
  session.write("alone.toml", "[measure]\nworkload = 'fft'\n");
  session.write("swept.toml", "[[interfere]]\nworkload = 'data-chain'\naccessed = ['4K', '8K']\n");
  for (const auto& [after, said] : std::map<std::string, std::string>{{"tepid", "is not lukewarm, cold"},
                                                                      {"5s", "at most 1s"},
                                                                      {"alone.toml", "has no [[interfere]]"},
                                                                      {"swept.toml", "sweeps"}}) {
    const ProcessResult refused = session.rib({"explain", "fft", "-o", "s.db", "--after", after});
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, Says(said));
  }
  CHECK(session.rib({"explain", "fft", "-o", "s.db", "--after", " 1 MS", "--dry-run"}).status == 0);
  CHECK(!session.has("s.db"));

  const ProcessResult result = explain(session, traced_plugin() + ":crashing");
  CHECK(result.status == 1);
  CHECK_THAT(result.err, Says("no explanation of crashing"));
}

// So much trashing slows this chase several times over on any machine.
TEST_CASE("an explanation has shares that add up, and a picture that the report shows too") {
  const Session session;
  session.write("after.toml", "[[interfere]]\nworkload = 'data-chain'\nallocated = '8M'\naccessed = '8M'\n");
  const std::vector<CsvRow> rows =
      session.rows({"explain", "pointer-chase", "--set", "size=8K", "--after", "after.toml", "-o", "s.db",
                    "--runs", "8", "--repeats", "3"});
  std::set<std::string> causes;
  double shares = 0;
  double parts_ns = 0;
  for (const CsvRow& row : rows) {
    if (row.at("kind") != "cause") continue;
    causes.insert(row.at("name"));
    shares += std::stod(row.at("share"));
    if (!row.at("extra_ns").empty()) parts_ns += std::stod(row.at("extra_ns"));
  }
  CHECK(causes == std::set<std::string>{"branches", "code", "data", "other", "translations", "vector-units"});
  CHECK(shares == Approx(1).epsilon(1e-4));
  CHECK(parts_ns == Approx(std::stod(rows.at(0).at("extra_ns"))).epsilon(1e-3));
  const std::filesystem::path picture = session.path("s-plots/explain-pointer-chase.svg");
  CHECK_THAT(read_file(picture), Says("warm"));
  CHECK(run_process({"xmllint", "--noout", picture}).status == 0);
  REQUIRE(session.rib({"report", "s.db", "-o", "r.html"}).status == 0);
  CHECK_THAT(read_file(session.path("r.html")), Says("when warm and") && Says("image/svg"));
}

}  // namespace
}  // namespace rib::test
