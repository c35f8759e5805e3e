// Pictures, as other programs read them.

#include "base/process.hpp"
#include "report/gnuplot.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

/// The text that a viewer finds in the picture, which must be well-formed and must render.
std::string text_in_viewer(const Chart& chart) {
  const std::string svg = chart_svg(chart);
  const ProcessResult rendered = run_process({"rsvg-convert", "--width", "96"}, svg);
  CHECK(rendered.err.empty());
  CHECK(rendered.out.starts_with("\x89PNG"));
  const ProcessResult parsed = run_process({"xmllint", "--nonet", "--xpath", "string(/)", "-"}, svg);
  CHECK(parsed.err.empty());
  CHECK(parsed.status == 0);
  return parsed.out;
}

TEST_CASE("a picture with intervals renders") {
  Chart chart{.curves = {{"bars", {{0, {10, 5, 20}, 9}, {1, {GENERATE(15.0, 1000.0), 0, 1100}, 12}}}}};
  CHECK_THAT(text_in_viewer(chart), Says("bars"));
  chart.categories = {"one", "two"};
  CHECK_THAT(text_in_viewer(chart), Says("two"));
}

TEST_CASE("any name gives a picture that is well-formed, and stays text in it") {
  for (const auto& [name, shown] : std::vector<std::pair<std::string, std::string>>{
           {"a[b[0]]>1", "a[b[0]]\u200b>1"},
           {"caf\xe9.txt", "caf\ufffd.txt"},
           {"100% a/b+c `0` \\1 $2 @3 '4\"5", "100% a/b+c `0` \\1 $2 @3 '4\"5"},
           {"cut\xe2\x82", "cut\ufffd"},
           {"x\uffff\ufffey\x01z", "x\ufffd\ufffdy z"},
           {"<b>&amp;&#x0;\"'", "<b>&amp;&\u200b#x0;\"'"},
           {"\u00e9\u4e2d\U0001f600", "\u00e9\u4e2d\U0001f600"}}) {
    INFO(shown);
    const std::string text = text_in_viewer({.title = "title " + name,
                                             .subtitle = name,
                                             .x = {name},
                                             .y = {name},
                                             .categories = {name, "other"},
                                             .legend = name,
                                             .curves = {{"curve " + name, {{0, {1}}, {1, {2}}}}},
                                             .marks = {{0.5, name}}});
    CHECK_THAT(text, Says("title " + shown) && Says("curve " + shown));
    CHECK_THAT(text_in_viewer({.flames = {{"box " + name, 0, 0, 900}, {"above", 1, 0, 300}}}),
               Says("box " + shown) && Says("above"));
  }
}

}  // namespace
}  // namespace rib::test
