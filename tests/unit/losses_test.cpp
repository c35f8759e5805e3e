// From sampled stacks to what each function loses, and the aim of the timer, on made-up calls.

#include "study/explain/losses.hpp"

#include <deque>
#include <numeric>
#include <random>

#include "base/text.hpp"
#include "runtime/trace/aim.hpp"
#include "study/explain/sheet.hpp"
#include "study/explain/words.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

using explain::Losses;

struct TimedStack {
  std::string calls;  ///< as in "run parse"; a last word "kernel" is no function
  double warm_ns = 0;
  double slowed_ns = 0;
};

/// Each hit lands in a stack as often as its time says.
Losses sampled(const std::vector<TimedStack>& stacks, unsigned seed = 1, int hits = 400) {
  std::deque<explain::Call> calls;
  std::mt19937 random(seed);
  std::vector<explain::SampledRun> runs(12);
  double total_ns = 0;
  for (const bool is_slowed : {false, true}) {
    std::vector<double> times;
    std::vector<explain::NamedHit> kinds;
    for (const TimedStack& stack : stacks) {
      times.push_back(is_slowed ? stack.slowed_ns : stack.warm_ns);
      total_ns += is_slowed ? stack.slowed_ns : -stack.warm_ns;
      explain::NamedHit& kind =
          kinds.emplace_back(explain::NamedHit{{}, is_slowed, stack.calls.ends_with("kernel")});
      for (const std::string& name : split(stack.calls, ' ')) {
        if (name != "kernel")
          kind.calls.push_back(&calls.emplace_back(explain::Call{name, "", name + ".c:1"}));
      }
    }
    std::discrete_distribution<std::size_t> choice(times.begin(), times.end());
    for (explain::NamedHit& kind : kinds) kind.ns = std::reduce(times.begin(), times.end()) / hits;
    for (explain::SampledRun& run : runs) {
      for (int i = 0; i < hits; ++i) run.push_back(kinds[choice(random)]);
    }
  }
  return explain::losses_of(runs, total_ns);
}

const Losses::Function& function_named(const Losses& losses, const std::string& name) {
  const auto found =
      std::ranges::find(losses.functions, name, [](const Losses::Function& one) { return one.place.name; });
  REQUIRE(found != losses.functions.end());
  return *found;
}

const std::vector<TimedStack> parser = {{"run", 100, 100},
                                        {"run sum", 4000, 4000},
                                        {"run parse", 200, 1200},
                                        {"run parse tiny", 50, 3050},
                                        {"run parse list parse tiny", 50, 2050},
                                        {"run log write kernel", 300, 3800},
                                        {"run log", 100, 600}};

TEST_CASE("the function that loses most is first, however small it is") {
  const Losses losses = sampled(parser);
  CHECK(losses.functions.at(0).place.name == "tiny");
  CHECK(losses.functions[0].place.extra_ns.value == Approx(5000).margin(300));
  CHECK(losses.functions[0].place.source == "tiny.c:1");
  CHECK(function_named(losses, "sum").place.extra_ns.value == Approx(0).margin(300));
  CHECK(function_named(losses, "parse").inclusive_ns.value ==
        Approx(6000).margin(300));  // once, though it recurs
  CHECK(function_named(losses, "run").inclusive_ns.value == Approx(10000));
  CHECK(function_named(losses, "write").place.extra_ns.value == Approx(3500).margin(300));
  CHECK(function_named(losses, "write").kernel_ns ==
        Approx(function_named(losses, "write").place.extra_ns.value));
  CHECK(function_named(losses, "tiny").kernel_ns == 0);
}

TEST_CASE("a function's interval holds its true loss") {
  int missed = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    const Losses losses = sampled(parser, seed, 40);
    for (const auto& [name, ns] : {std::pair("sum", 0), {"tiny", 5000}}) {
      const Estimate own = function_named(losses, name).place.extra_ns;
      missed += own.low > ns || own.high < ns ? 1 : 0;
    }
  }
  CHECK(missed <= 10);
}

TEST_CASE("paths leave out recursion, and the words name them and the kernel") {
  explain::Explanation explanation{.title = "parser", .losses = sampled(parser)};
  explanation.causes = {.finding = explain::Causes::Finding::slower, .warm_ns = 4800, .total_ns = {10000}};
  explanation.losses.paths.at(0).place.extent = {.lines = 3, .pages = 1, .branches = 300};
  const std::string text = join(explain::describe_losses(explanation), "\n");
  CHECK_THAT(text, Says("% in run > parse > tiny\n") && Says("% in run > log > write > [kernel]") &&
                       !Says("sum") && !Says("list"));
  CHECK_THAT(text, Says("system calls, above all write."));
  CHECK(explain::advise(explanation, "").at(0) ==
        "Begin with run > parse > tiny. Its code is 3 lines on 1 page, with 300 branches. "
        "The line of yours that loses most is tiny.c:1.");
  CHECK(explain::charts_of(explanation, {}).at(1).flames.at(0).length == Approx(10000));
}

TEST_CASE("folded stacks add up to the extra time, though noise makes some losses negative") {
  const Losses losses = sampled(parser, GENERATE(1U, 2U, 3U, 4U), 20);
  const std::string folded = explain::folded_stacks(losses, "a;b\nc");
  CHECK_THAT(folded, Says("a:b c;run;parse;list;parse;tiny ") && Says("a:b c;run;log;write;[kernel] "));
  double sum = 0;
  for (const std::string& line : split(trim(folded), '\n')) {
    const double ns = std::stod(line.substr(line.rfind(' ')));
    CHECK(ns > 0);
    sum += ns;
  }
  CHECK(sum == Approx(10000).margin(5));
}

TEST_CASE("too few hits, or no slowdown, give no losses") {
  CHECK(sampled(parser, 1, 5).functions.empty());
  CHECK(sampled({{"run", 100, 99}}).functions.empty());
}

TEST_CASE("a function's short name keeps what tells it from others") {
  for (const auto& [name, shown] : std::vector<std::pair<std::string, std::string>>{
           {"(anonymous namespace)::Ring::operator()() const", "Ring::operator()"},
           {"void straight<2>()", "straight<2>"},
           {"Text<char>::str() const &", "Text<char>::str"},
           {"operator new(unsigned long)", "operator new"},
           {"bool operator< <int>(A<int>, A<int>)", "operator< <int>"},
           {"name[abi:cxx11](int) [clone .cold]", "name"},
           {"std::vector<int> json::detail::lexer<std::map<std::string, long>, std::allocator<char> "
            ">::scan<true>(int)",
            "json::detail::lexer::scan"},
           {".plt of libz.so.1", ".plt of libz.so.1"}})
    CHECK(explain::short_function_name(name) == shown);
}

TEST_CASE("aimed shots hit every moment of a call alike, and most of them hit") {
  using Kind = trace::Aim::Shot::Kind;
  constexpr std::int64_t call = 10'000;
  const std::int64_t least_delay = GENERATE(-3000, 0, 20'000);
  std::mt19937 random(1);
  const auto about = [&](std::int64_t least, std::int64_t spread) {
    return std::uniform_int_distribution(least, least + spread)(random);
  };
  trace::Aim aim;
  aim.times.add(call);
  std::array<int, 10> tenths{};
  constexpr int shots = 5000;
  for (int i = 0; i < shots; ++i) {
    const trace::Aim::Shot shot = aim.next(100);
    const std::int64_t arrival = about(2'000'000, 200'000);
    aim.arrivals[0].add(arrival);
    if (shot.kind == Kind::dry || arrival > shot.opening) continue;
    const std::int64_t delay = about(least_delay, 1500) + (i % 500 < 3 ? 5'000'000 : 0);  // some stalls
    const std::int64_t moment = shot.due + delay - shot.opening;
    if (shot.kind == Kind::live) aim.count_shot(shot.window);
    if (shot.kind == Kind::live && moment >= 0 && moment < call) {
      ++tenths.at(static_cast<std::size_t>(10 * moment / call));
    } else {
      aim.delays.add(delay);
    }
  }
  CHECK(std::reduce(tenths.begin(), tenths.end()) / aim.hits_per_tick == Approx(call).epsilon(0.05));
  CHECK(std::ranges::min(tenths) > shots / 25);
  CHECK(std::ranges::max(tenths) < 1.15 * std::ranges::min(tenths));
}

}  // namespace
}  // namespace rib::test
