// What the compiled program really executes, by objdump and cachegrind.

#include <algorithm>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

namespace rib::test {
namespace {

bool has_any(const std::string& line, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return line.find(word) != std::string::npos; });
}

/// The instructions between the first two timer reads of a workload's `run`.
Words between_the_ticks(const std::string& workload) {
  static const std::string listing =
      run_process({"objdump", "-dC", "--no-show-raw-insn", build_folder() / "rib"}).out;
  const std::size_t start = listing.find(workload + "::run(rib::Meter&)>:\n");
  REQUIRE(start != std::string::npos);
  const Words lines = split(listing.substr(start, listing.find("\n\n", start) - start), '\n');
  const auto is_tick = [](const std::string& line) { return has_any(line, {"rdtsc", "cntvct_el0"}); };
  const auto first = std::ranges::find_if(lines, is_tick);
  REQUIRE(first != lines.end());
  const auto second = std::find_if(first + 1, lines.end(), is_tick);
  REQUIRE(second != lines.end());
  return {first + 1, second};
}

bool is_call(const std::string& line) { return has_any(line, {"\tcall", "\tbl\t", "\tblr\t"}); }

TEST_CASE("the harness makes no call between the ticks") {
  for (const char* workload : {"Empty", "RingChase", "TlbChain"}) {
    const Words body = between_the_ticks(workload);
    INFO(join(body, "\n"));
    CHECK(std::ranges::count_if(body, is_call) == 0);
  }
  CHECK(std::ranges::count_if(between_the_ticks("CodeChain"), is_call) == 1);  // the chain itself
}

TEST_CASE("the empty bracket holds two fences and the store of its opening tick, and no branch or load") {
  const Words body = between_the_ticks("Empty");
  INFO(join(body, "\n"));
  const auto count = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count_if(body, [&](const std::string& line) { return has_any(line, words); });
  };
  CHECK(count({"lfence", "isb"}) == 2);
  CHECK(count({"(", "["}) == 1);
  CHECK(count({"%rax,(", "\tstr\t"}) == 1);
  CHECK(body.size() <= 5);
}

/// The data read misses of a simulated 256 KiB last-level cache in one round of tests/plugins/rounds.cpp.
double misses_in_a_round(const std::string& accessed, const std::string& lanes) {
  const Session session;
  const auto misses = [&](const std::string& rounds) {
    const ProcessResult result =
        run_process({"valgrind", "--tool=cachegrind", "--cache-sim=yes", "--I1=32768,8,64", "--D1=16384,8,64",
                     "--LL=262144,16,64", "--cachegrind-out-file=out",
                     build_folder() / "tests/rib_test_rounds", accessed, lanes, rounds},
                    {}, session.path());
    REQUIRE(result.status == 0);
    // "summary:", three instruction counts, data reads, their first-level misses, their last-level misses,
    // ...
    return std::stod(split(split(read_file(session.path("out")), '\n').back(), ' ').at(6));
  };
  return (misses("21") - misses("01")) / 20;
}

TEST_CASE("cachegrind confirms that the data trasher misses once a line, and evicts its victim") {
  constexpr double victim_lines = 64 * 1024 / 64.0;
  constexpr double trashed_lines = 1024 * 1024 / 64.0;
  CHECK(misses_in_a_round("0", "16") < 10);
  CHECK(misses_in_a_round("1048576", "16") == Approx(trashed_lines + victim_lines).epsilon(0.005));
  CHECK(misses_in_a_round("1048576", "1") == Approx(trashed_lines + victim_lines).epsilon(0.005));
}

}  // namespace
}  // namespace rib::test
