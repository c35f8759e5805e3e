#include <random>
#include <sstream>

#include "study/explain/sheet.hpp"
#include "study/explain/words.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

using explain::Cause;
using explain::Causes;
using Depth = Levelling::Depth;

/// A call on a made-up core. It pays for each resource that it finds lost when it starts.
struct MadeUpCall {
  double vector_units = 0;
  double translations = 0;
  double data = 0;
  double code_lines = 0;
  double code_caches = 0;
  double directions = 0;
  double targets = 0;
  double never_restored = 0;
  double gained_by_any_pause = 0;  ///< as when the interference's last stores drain
  double first_place = 0;          ///< the part of `code_lines` that lies in the first place

  [[nodiscard]] double ns(const Arm& arm) const {
    const Levelling& levelling = arm.levelling;
    const Depth depth = levelling.depth;
    const bool is_slowed = arm.before != Arm::Before::nothing;
    double ns = 1000 + 30 * static_cast<double>(depth);  // each step costs something by itself
    for (const auto& [cost, step] : {std::pair(translations, Depth::translations),
                                     {data, Depth::data},
                                     {code_lines, Depth::code_lines},
                                     {gained_by_any_pause, Depth::vector_units}})
      ns += is_slowed && depth < step ? cost : 0;
    for (const auto& [cost, step] : {std::pair(code_caches, Depth::code_caches),
                                     {directions, Depth::directions},
                                     {targets, Depth::targets}})
      ns += is_slowed || depth >= step ? cost : 0;
    if (is_slowed && (depth == Depth::none || levelling.lets_sleep)) ns += vector_units;
    if (levelling.omitted.file == "first") ns += first_place;
    return ns + (is_slowed ? never_restored : 0);
  }
};

Causes causes_of(const MadeUpCall& call, double noise_ns = 2, explain::Traced traced = {},
                 unsigned seed = 1) {
  const std::vector<Selection> places = {{.file = "first"}, {.file = "second"}};
  const Protocol protocol = explain::causes_protocol({.before = Arm::Before::interference}, places);
  std::mt19937 random(seed);
  std::normal_distribution<double> noise(0, noise_ns);
  std::vector<explain::ArmTimes> runs(8);
  for (explain::ArmTimes& run : runs) {
    for (const Arm& arm : protocol.arms) run[arm.name] = call.ns(arm) + noise(random);
  }
  return explain::split(runs, places.size(), traced, 1);
}

std::string said(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

TEST_CASE("a machine whose speed changes between runs hides no cause") {
  const MadeUpCall call{.data = 300};
  const Protocol protocol = explain::causes_protocol({.before = Arm::Before::interference}, {});
  std::vector<explain::ArmTimes> runs;
  for (const double pace : {1, 1, 1, 1, 4, 4, 4, 4}) {
    explain::ArmTimes& run = runs.emplace_back();
    for (const Arm& arm : protocol.arms) run[arm.name] = pace * call.ns(arm);
  }
  const Causes causes = explain::split(runs, 0, {}, 1, 0.997);
  CHECK(causes.is_decided());
  CHECK(causes.extra_of(explain::Cause::data).low == Approx(600));
  CHECK(causes.total_ns.low == Approx(600));
  CHECK(!causes_of(call, 1000).is_decided());
}

TEST_CASE("each planted cost goes to its own cause, and the steps' own costs to none") {
  const Causes causes = causes_of({.vector_units = 100,
                                   .translations = 200,
                                   .data = 300,
                                   .code_lines = 250,
                                   .code_caches = 150,
                                   .directions = 400,
                                   .targets = 100,
                                   .never_restored = 500,
                                   .first_place = 180});
  CHECK(causes.finding == Causes::Finding::slower);
  CHECK(causes.total_ns.value == Approx(2000).margin(5));
  for (const auto& [cause, ns] : {std::pair(Cause::vector_units, 100),
                                  {Cause::translations, 200},
                                  {Cause::data, 300},
                                  {Cause::code, 400},
                                  {Cause::branches, 500},
                                  {Cause::other, 500}}) {
    CHECK(causes.extra_of(cause).value == Approx(ns).margin(8));
    CHECK(causes.share_of(cause) == Approx(ns / 2000.0).margin(0.005));
  }
  CHECK(causes.targets_ns.value == Approx(100).margin(8));
  CHECK(causes.places_ns.at(0).value == Approx(180).margin(8));
  CHECK(causes.places_ns.at(1).value == Approx(0).margin(8));
  CHECK(causes.shown(0.12) == std::vector{Cause::branches, Cause::code, Cause::data});
}

TEST_CASE("what any pause would mend is not blamed on the vector units") {
  const Causes causes = causes_of({.data = 500, .gained_by_any_pause = 500});
  CHECK(causes.share_of(Cause::vector_units) < 0.01);
  CHECK(causes.share_of(Cause::other) == Approx(0.5).margin(0.01));
}

TEST_CASE("a call that uses no vector register is never said to wait for the vector units") {
  CHECK(causes_of({.vector_units = 500}, 2, {.may_use_vectors = false}).share_of(Cause::other) > 0.98);
}

TEST_CASE("in the orders of many arms, each follows every other equally often") {
  const auto arms = GENERATE(range<std::size_t>(3, 9));
  std::map<std::pair<std::size_t, std::size_t>, int> successions;
  for (const std::vector<std::size_t>& order : balanced_orders(arms)) {
    for (std::size_t i = 1; i < arms; ++i) ++successions[{order[i - 1], order[i]}];
  }
  CHECK(successions.size() == arms * (arms - 1));
  for (const auto& [pair, count] : successions) CHECK(count == 2);
}

TEST_CASE("without a footprint, data and translations count as other") {
  const Causes causes =
      causes_of({.translations = 200, .data = 300, .directions = 500}, 2, {.has_footprint = false});
  CHECK(!causes.extra_of(Cause::data).known());
  CHECK(causes.share_of(Cause::other) == Approx(0.5).margin(0.01));
  explain::Explanation explanation{.causes = causes};
  explanation.facts.end = trace::End::forbidden;
  CHECK_THAT(said(explain::describe_footprint(explanation)), Says("does not let a process step"));
  CHECK_THAT(said(explain::describe_causes(explanation)),
             Says("due to: branches 50%. The other 50% could not be told apart."));
}

TEST_CASE("a call that is no slower has nothing to explain, however noisy the machine") {
  int named = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    CHECK(causes_of({}, 5, {}, seed).finding == Causes::Finding::nothing);
    named += causes_of({}, 200, {}, seed).shown(0.2).empty() ? 0 : 1;
  }
  CHECK(named <= 4);
  const explain::Explanation explanation{.causes = causes_of({.data = 20})};
  CHECK_THAT(said(explain::describe_causes(explanation)), Says("nothing to explain"));
  CHECK(explain::advise(explanation, "").empty());
}

TEST_CASE("advice follows from the figures") {
  explain::Explanation explanation{.causes = causes_of({.data = 1000})};
  explanation.places.all_data = {.lines = 100, .pages = 2, .used_bytes = 800};
  explanation.places.functions = {{.symbol = "_Z1bv"}, {.name = "unnamed"}, {.symbol = "a"}};
  CHECK_THAT(said(explain::advise(explanation, "")), Says("Pack what one call uses") && !Says("For code"));
  CHECK(explain::linker_order(explanation).empty());
  explanation.places.all_data.used_bytes = 6400;
  CHECK_THAT(said(explain::advise(explanation, "")), Says("packing gains little"));

  explanation.causes = causes_of({.code_lines = 1000});
  explanation.places.all_code = {.lines = 100, .pages = 30, .used_bytes = 3000};
  CHECK(explain::linker_order(explanation) == "_Z1bv\na\n");
  CHECK_THAT(said(explain::advise(explanation, "my f.order")),
             Says("'-Wl,--symbol-ordering-file=my f.order'"));
  explanation.places.all_code.pages = 2;
  CHECK_THAT(said(explain::advise(explanation, "my f.order")), !Says("ordering"));
}

TEST_CASE("a cause that was not measured has no share, and not one of 0") {
  explain::Explanation explanation{
      .causes = causes_of({.data = 300, .directions = 500}, 2, {.has_footprint = false})};
  const auto as_csv = [&] {
    std::ostringstream text;
    write_table(text, explain::table_of({&explanation, 1}, false), Format::csv);
    return text.str();
  };
  CHECK_THAT(as_csv(), Says("cause,data,,,,,"));
  CHECK(explain::charts_of(explanation, {}).at(0).parts.at(1).length == 0);
  explanation.lacking_ns = 1e9;
  CHECK_THAT(as_csv(), Says("total,total,") && !Says("cause,"));
  CHECK(explain::charts_of(explanation, {}).empty());
}

TEST_CASE("only a cost that was shown outranks a larger footprint") {
  const std::vector<explain::Place> places =
      explain::ranked({{.name = "unmeasured", .extent = {.lines = 500}},
                       {.name = "noisy", .extent = {.lines = 1}, .extra_ns = {30, -10, 70}},
                       {.name = "large", .extent = {.lines = 90}, .extra_ns = {10, -30, 50}},
                       {.name = "shown", .extent = {.lines = 2}, .extra_ns = {20, 15, 25}}},
                      4);
  std::string order;
  for (const explain::Place& place : places) order += place.name + " ";
  CHECK(order == "shown large noisy unmeasured ");
}

TEST_CASE("a warm time that rests on one learnt input is called too kind") {
  explain::Explanation explanation{.causes = causes_of({.directions = 2000})};
  explanation.facts.calls = 4;
  CHECK_THAT(said(explain::describe_causes(explanation)), Says("too kind"));
  explanation.facts.has_one_path = false;
  CHECK_THAT(said(explain::describe_causes(explanation)), !Says("too kind"));
}

TEST_CASE("the bar and the sentence agree on what could not be told apart") {
  const explain::Explanation explanation{
      .causes = causes_of({.translations = 30, .data = 770, .never_restored = 200}, 0.1)};
  CHECK_THAT(said(explain::describe_causes(explanation)),
             Says("due to: data 77%. The other 23% could not be told apart."));
  const std::vector<Chart> charts = explain::charts_of(explanation, {});
  std::string drawn;
  for (const Chart::Part& part : charts.at(0).parts) drawn += part.length > 0 ? part.name + ", " : "";
  CHECK(drawn == "warm, data 77%, not told apart 23%, ");
}

}  // namespace
}  // namespace rib::test
