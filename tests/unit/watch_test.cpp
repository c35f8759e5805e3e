#include <random>

#include "stats/live.hpp"
#include "tests/support/catch.hpp"
#include "watch/names.hpp"
#include "watch/observation.hpp"
#include "watch/prologue.hpp"

namespace rib::watch {
namespace {

using namespace std::string_view_literals;

/// Calls whose sizes differ up to `sizes` times, on a machine whose speed drifts.
std::vector<Replay> planted_replays(std::mt19937& random, std::size_t count, double slowdown, double sizes) {
  std::uniform_real_distribution size(1.0, sizes);
  std::lognormal_distribution noise(0.0, 0.03);
  std::vector<Replay> replays;
  for (std::size_t i = 0; i < count; ++i) {
    const double unit_ns = 1000 * (1 + 0.05 * static_cast<double>(i));
    const double warm_ns = unit_ns * size(random) * noise(random);
    Replay& replay = replays.emplace_back(Replay{warm_ns, 5 * warm_ns});
    for (int call = 0; call < 30; ++call)
      replay.live_ns.push_back(slowdown * unit_ns * size(random) * noise(random));
  }
  return replays;
}

TEST_CASE(
    "the interval of a live slowdown holds the planted one, whatever the sizes of calls and the drift") {
  const double slowdown = GENERATE(1.0, 3.0);
  const double sizes = GENERATE(1.001, 10.0);
  std::mt19937 random(1);
  int held = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const Estimate found = live_slowdown(planted_replays(random, 16, slowdown, sizes), 1, 0.95);
    held += found.low <= slowdown && slowdown <= found.high ? 1 : 0;
    if (sizes < 2) CHECK(found.value == Approx(slowdown).epsilon(0.04));
  }
  CHECK(held >= 35);
}

TEST_CASE("a rare long call is in the live mean, and not in the median") {
  std::vector<double> calls_ns(1000, 100.0);
  calls_ns[500] = 100'100;
  const LiveTimes times = live_times(calls_ns, 1);
  CHECK(times.median_ns.value == 100);
  CHECK(times.mean_ns.value == Approx(200));
  CHECK(times.usual_mean_ns == Approx(100));
}

TEST_CASE("the answer of rib watch begins with the function that loses most") {
  std::mt19937 random(2);
  const auto function = [&](const std::string& name, double slowdown) {
    return Watched{
        {name}, 100, std::vector(100, 1000 * slowdown), {}, planted_replays(random, 16, slowdown, 1.001)};
  };
  Observation seen{{function("warm", 1), function("cooled", 3), function("kernel", 2)}, 1e6, 1};
  seen.functions[2].failures["it needs the kernel, for read"] = 8;
  const std::vector<std::string> sentences =
      findings_of(seen, Names({}), "program", {}).answers.at(0).sentences;
  CHECK_THAT(sentences.at(0), Says("cooled takes 3.00 us here") && Says("% of the way to lukewarm"));
  const std::string& first = sentences.at(0);
  CHECK(std::stod(first.substr(first.find("loses ") + 6)) ==
        Approx(20).margin(1));  // 100 calls lose 2 us each, of 1 ms
  CHECK_THAT(sentences.at(1), Says("so it runs warm"));
  CHECK_THAT(sentences.at(2), Says("warm time is unknown: it needs the kernel, for read"));
}

TEST_CASE("a C++ function is named without its signature") {
  CHECK(without_signature("shop::price(int, void (*)(int)) const") == "shop::price");
  CHECK(without_signature("unsigned long sum<std::pair<int, int> >(int)") == "sum<std::pair<int, int> >");
  CHECK(without_signature("Cart::operator()(int)") == "Cart::operator()");
  CHECK(without_signature("plain") == "plain");
}

TEST_CASE("a function's first instructions are moved with their targets, or refused") {
  Prologue moved{};
  const auto refusal = [&](std::string_view bytes, std::span<const Code> others = {}) {
    return move_prologue({0x1000, bytes}, others, moved);
  };
  if (!why_unsupported().empty()) {
    CHECK_THAT(refusal("\xc3"sv), Says("needs x86-64"));
    return;
  }
  // endbr64; mov 0x10(%rip), %rax; ret
  REQUIRE(refusal("\xf3\x0f\x1e\xfa\x48\x8b\x05\x10\0\0\0\xc3"sv).empty());
  CHECK(moved.address == 0x1004);
  CHECK(moved.fixup[0].target == 0x101b);
  CHECK(moved.fixup[1].target == 0x100b);
  // test %rdi, %rdi; je to the second ret; ret; ret
  REQUIRE(refusal("\x48\x85\xff\x74\x01\xc3\xc3"sv).empty());
  CHECK(moved.code[4] == 0x84);
  CHECK(moved.fixup[0].target == 0x1006);

  CHECK_THAT(refusal("\x31\xc0\xc3"sv), Says("shorter than"));
  CHECK_THAT(refusal("\x90\x48\xff\xcf\x90\x75\xfa\xc3"sv),
             Says("leads back"));  // a loop from the second byte
  CHECK_THAT(refusal("\xe3\x04\x90\x90\x90\x90\xc3"sv), Says("cannot be moved"));  // jrcxz
  CHECK_THAT(refusal("\xff\xd7\x90\x90\x90\xc3"sv),
             Says("cannot be moved"));  // a call that would return into the jump
  const std::array cold_part = {Code{0x1010, "\xeb\xf0"sv}};
  CHECK_THAT(refusal("\x90\x90\x90\x90\x90\xc3"sv, cold_part), Says("leads back"));
}

TEST_CASE("long calls are compared with long ones, and short with short") {
  std::mt19937 random(3);
  const auto size_ns = [&] { return random() % 2 == 0 ? 200.0 : 8000.0; };
  std::vector<Replay> replays(24);
  for (Replay& one : replays) {
    one.warm_ns = size_ns();
    for (int call = 0; call < 50; ++call) one.live_ns.push_back(2 * size_ns());
  }
  const Estimate found = live_slowdown(replays, 1, 0.95);
  CHECK(found.low == Approx(2).epsilon(0.01));
  CHECK(found.high == Approx(2).epsilon(0.01));
}

}  // namespace
}  // namespace rib::watch
