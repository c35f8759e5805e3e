#include "study/ab/ab.hpp"

#include <cmath>

#include "base/text.hpp"
#include "build/placement.hpp"
#include "study/ab/sheets.hpp"
#include "study/ab/words.hpp"
#include "tests/support/catch.hpp"

namespace rib::ab {
namespace {

TEST_CASE("balanced orders favour no arm") {
  for (const std::size_t arms : {2U, 3U, 5U}) {
    const auto orders = balanced_orders(arms);
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> at_place;
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> before;
    for (const auto& order : orders) {
      for (std::size_t i = 0; i < arms; ++i) {
        ++at_place[{order.at(i), i}];
        for (std::size_t j = i + 1; j < arms; ++j) ++before[{order[i], order.at(j)}];
      }
    }
    for (const auto& [key, count] : at_place) CHECK(count * arms == orders.size());
    for (const auto& [key, count] : before) CHECK(count * 2 == orders.size());
  }
}

TEST_CASE(
    "padding goes before a function's own alignment, and not into data, cold parts or inline assembly") {
  const build::ShiftedAssembly shifted = build::shift_functions(
      "\t.text\n\t.p2align 4\n\t.globl\tf\n\t.type\tf, @function\nf:\n\tret\n"
      "\t.type\tf.cold, @function\nf.cold:\n\tret\n"
      "#APP\n.type g, @function\ng:\n#NO_APP\n"
      "\t.type\th,%function\nh:    // @h\n\tret\n"
      "\t.data\n\t.type\tfunctions, @object\nfunctions:\n",
      6);
  CHECK(shifted.functions == std::set<std::string>{"f", "h"});
  CHECK_THAT(shifted.text, Says("\t.balign 64\n\t.fill 32,1,0\n\t.p2align 4\n\t.globl\tf\n"));
}

Side side_of(const std::string& name, const WorkloadType& type,
             const std::vector<std::uint64_t>& sizes = {}) {
  Side side{name, name};
  for (const std::uint64_t size : sizes)
    side.points.push_back({name, " n=" + std::to_string(size), stage_of(type, {{"n", size}})});
  if (sizes.empty()) side.points.push_back({name, "", stage_of(type)});
  return side;
}

TEST_CASE("subjects that do not match are told how to") {
  const WorkloadType usual{"w", "", {.parameters = {count_parameter("n", 1, "")}}};
  const WorkloadType larger{"w", "", {.parameters = {count_parameter("n", 2, "")}}};
  const WorkloadType renamed{"w", "", {.parameters = {count_parameter("m", 1, "")}}};
  const WorkloadType extended{
      "w", "", {.parameters = {count_parameter("n", 1, ""), count_parameter("m", 1, "")}}};
  WorkloadType phased = usual;
  phased.declaration.phases = {"read", "write"};
  const Side a = side_of("a", usual);
  CHECK(match(a, side_of("b", larger, {1})).empty());
  CHECK_THROWS_WITH(match(a, side_of("b", larger)),
                    Says("a has n=1, and b has n=2; to match them, give both the same with --set n=VALUE"));
  CHECK_THROWS_WITH(match(a, side_of("b", renamed)), Says("declare the same names"));
  CHECK_THROWS_WITH(match(a, side_of("b", phased)), Says("declare the same phases"));
  CHECK_THROWS_WITH(match(a, side_of("b", usual, {1, 2})), Says("one sweep"));
  CHECK_THROWS_WITH(match(side_of("a", usual, {1, 3}), side_of("b", usual, {1, 2})), Says("--set n=VALUE"));
  CHECK_THAT(match(a, side_of("b", extended)), Says("only b has m"));
  CHECK_THAT(match(a, side_of("b", usual, {5})), Says("n is 1 in a and 5 in b"));
}

TEST_CASE("the answer says who wins where, and names no winner among overlapping intervals") {
  const WorkloadType type{"w", "", {.parameters = {count_parameter("n", 1, "")}}};
  Comparisons answer;
  for (const char* const name : {"a", "b|c", "d"}) answer.sides.push_back(side_of(name, type, {1, 2, 3}));
  const auto add_comparison = [&](std::size_t point, Condition condition, double second, double third) {
    Comparison& comparison = answer.all.emplace_back(Comparison{point, condition, "main"});
    for (const double ratio : {second, third}) {
      const std::vector<double> runs(8, ratio);
      comparison.results.push_back({.side = comparison.results.size() + 1,
                                    .reference_ns = 100,
                                    .judgement = judge_runs({runs, runs, runs}, {}, error_rate)});
    }
  };
  add_comparison(0, Condition::warm, 0.5, 2);
  add_comparison(0, Condition::cold, 2, 0.8);
  add_comparison(1, Condition::warm, 0.8, 2);
  add_comparison(1, Condition::cold, 0.5, 0.5001);
  add_comparison(2, Condition::warm, 1.5, 2);
  add_comparison(2, Condition::cold, 1, 2);
  CHECK(describe(answer) ==
        std::vector<std::string>{
            "When warm, b|c wins from n=1 to n=2: the next takes 1.250 to 2.00 times as long.",
            "When warm, a wins at n=3: the next takes 1.500 times as long.",
            "When cold, d wins at n=1: the next takes 1.250 times as long.",
            "When cold, the runs do not tell b|c and d apart at n=2.",
            "When cold, a and b|c are the same within 1% at n=3.",
            "The winner changes with the condition at n=1: b|c when warm and d when cold."});
  CHECK(table_of(answer, true).rows.size() == 6);
  CHECK(table_of(answer, false).rows.size() == 12);
  const Chart chart = chart_of(answer, {});
  REQUIRE(chart.curves.size() == 4);
  CHECK(chart.curves[0].name == "b|c, warm");
  CHECK(chart.curves[0].dots.at(2).y.value == Approx(1.5));
}

}  // namespace
}  // namespace rib::ab
