// Where the interference comes in an iteration of a Google Benchmark, and the picture of a suite.

#include <vector>

#include "report/attachments.hpp"
#include "runtime/bridge/first_work.hpp"
#include "study/bench/sheets.hpp"
#include "tests/support/catch.hpp"

namespace rib::bridge {
namespace {

FirstWork::Segments interfered_among(const std::vector<Ticks>& segments) {
  FirstWork first_work(50);
  for (std::size_t i = 0; i < segments.size(); ++i) first_work.note_segment(i, segments[i]);
  first_work.note_iteration(segments.size());
  return first_work.segments();
}

TEST_CASE("interference precedes the first segment with work, or each one if no work is seen") {
  CHECK(interfered_among({52}) == FirstWork::Segments{0, 0});
  CHECK(interfered_among({52, 900}) == FirstWork::Segments{1, 1});
  CHECK(interfered_among({900, 52}) == FirstWork::Segments{0, 0});
  CHECK(interfered_among({60, 52}) == FirstWork::Segments{0, 1});
}

TEST_CASE("the picture of a suite has each slowdown above its benchmark's name") {
  const std::vector<bench::Result> results = {
      {.name = "mild",
       .phase = "main",
       .warm = {10},
       .warm_single = {30},
       .lukewarm = {40},
       .cold = {60},
       .slowdowns = {{Condition::lukewarm, {1.3}}, {Condition::cold, {2}}}},
      {.name = "frail",
       .phase = "main",
       .warm = {20},
       .warm_single = {40},
       .lukewarm = {400},
       .cold = {900},
       .slowdowns = {{Condition::lukewarm, {10}}, {Condition::cold, {22}}}}};
  const Chart chart = bench::chart_of(results, "suite", {});
  CHECK(chart.categories == std::vector<std::string>{"frail", "mild"});
  std::vector<std::pair<double, double>> cold;
  for (const Chart::Dot& dot : chart.curves.back().dots) cold.emplace_back(dot.x, dot.y.value);
  CHECK(cold == std::vector<std::pair<double, double>>{{0, 22}, {1, 2}});
}

TEST_CASE("a long run agrees with short ones within their interval and a twentieth") {
  CHECK(bench::agrees(114, {100, 90, 110}));
  CHECK(!bench::agrees(117, {100, 90, 110}));
  CHECK(!bench::agrees(85, {100, 90, 110}));
  CHECK(bench::agrees(104, {100}));
}

TEST_CASE("a stored picture names its units as the store's columns do") {
  Chart chart;
  chart.y.unit = Column::Unit::ratio;
  AnswerRecord answer;
  attach_pictures(answer, {&chart, 1});
  CHECK(answer.attachments.at("pictures").find(R"("unit":"ratio")") != std::string::npos);
  CHECK(pictures_of(answer).at(0).y.unit == Column::Unit::ratio);
}

}  // namespace
}  // namespace rib::bridge
