#include "report/page_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "report/html.hpp"

namespace rib {
namespace {

using Indices = std::vector<std::size_t>;

/// A class of the style sheet, and a word for it.
std::pair<std::string_view, std::string_view> badge_of(const Headline& headline) {
  if (headline.gate == Gate::failed) return {"failed", "gate failed"};
  if (headline.gate == Gate::open) return {"unclear", "gate undecided"};
  if (headline.gate == Gate::passed) return {"negligible", "gate passed"};
  // In the order of Finding::Rank.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> ranks = {
      {{"large", "over 10%"},
       {"measurable", "measurable"},
       {"negligible", "negligible"},
       {"unclear", "unclear"},
       {}}};
  return ranks.at(static_cast<std::size_t>(headline.rank));
}

/// One kind of question may have far larger ratios than another, so each kind's largest is taken first.
Indices largest_findings(std::span<const PageSection> sections) {
  constexpr std::size_t most_findings = 6;
  const auto ratio = [&](std::size_t i) { return sections[i].headline.ratio; };
  Indices found;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    const Headline& headline = sections[i].headline;
    if (headline.rank <= Finding::Rank::measurable && !(headline.gate > Gate::passed)) found.push_back(i);
  }
  std::ranges::stable_sort(found, std::greater(), ratio);
  std::map<std::string, std::size_t> taken;
  std::vector<std::size_t> round(sections.size());
  for (const std::size_t i : found) round[i] = taken[sections[i].kind]++;
  std::ranges::stable_sort(found, {}, [&](std::size_t i) { return round[i]; });
  found.resize(std::min(found.size(), most_findings));
  std::ranges::stable_sort(found, std::greater(), ratio);
  return found;
}

}  // namespace

std::string html_sections(std::span<const PageSection> sections) {
  const auto item = [&](std::size_t i, const std::string& number, const std::string& text) {
    const auto [style, word] = badge_of(sections[i].headline);
    const std::size_t failures = sections[i].headline.earlier_failures;
    const std::string badge = fmt::format(
        "{}{}", word, failures > 0 ? "; it failed in " + counted(failures, "earlier answer") : "");
    return fmt::format("<li class=\"{}\"><a href=\"#part-{}\">{}</a> {}{}</li>\n", style, i + 1,
                       number + escape_html(sections[i].title), html_element("small", badge),
                       text.empty() ? "" : html_element("p", text));
  };
  std::string summary;
  const auto add_list = [&](std::string_view title, const Indices& some,
                            std::string Headline::*text = &Headline::text) {
    if (some.empty()) return;
    summary += html_element("h3", title) + "<ul class=\"findings\">\n";
    for (const std::size_t i : some)
      summary += item(i, fmt::format("{}. ", i + 1), sections[i].headline.*text);
    summary += "</ul>\n";
  };
  std::map<std::optional<Gate>, Indices> gates;
  Indices failing;
  std::string contents;
  std::string body;
  for (std::size_t i = 0; i < sections.size(); ++i) {
    gates[sections[i].headline.gate].push_back(i);
    if (!sections[i].headline.failures.empty() && !(sections[i].headline.gate > Gate::passed))
      failing.push_back(i);
    contents += item(i, "", "");
    body += fmt::format("<h2 id=\"part-{0}\">{0}. {1}</h2>\n{2}", i + 1, escape_html(sections[i].title),
                        sections[i].html);
  }
  add_list("Failed gates", gates[Gate::failed]);
  add_list("Undecided gates", gates[Gate::open]);
  add_list("Failures", failing, &Headline::failures);
  add_list("Largest findings", largest_findings(sections));
  // Some answers have no ratio to be ranked by, so this cannot say that nothing was found.
  if (summary.empty())
    summary = html_element(
        "p",
        "The latest answers hold no failed gate, and no finding to rank. Each section has its own answer.");
  return fmt::format("<h2>Summary</h2>\n{}<h2>Contents</h2>\n<ol class=\"contents\">\n{}</ol>\n{}", summary,
                     contents, body);
}

}  // namespace rib
