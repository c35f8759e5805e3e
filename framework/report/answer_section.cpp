#include "report/answer_section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "report/attachments.hpp"
#include "store/json.hpp"

namespace rib {
namespace {

/// One subject at one place, in up to three conditions.
bool is_one_comparison(const Chart& chart) {
  std::set<double> places;
  for (const Chart::Curve& curve : chart.curves) {
    for (const Chart::Dot& dot : curve.dots) places.insert(dot.x);
  }
  return places.size() == 1 && chart.curves.size() <= 3;
}

std::string html_answer_table(const AnswerRecord& answer) {
  const std::optional<Table> readable = readable_of(answer);
  Table table = readable.value_or(Table{answer.columns, answer.rows});
  drop_empty_columns(table);
  if (table.rows.empty()) return "";
  const std::string settings = html_list(std::span(table.caption).subspan(table.caption.empty() ? 0 : 1));
  constexpr std::size_t most_open = 16;
  return settings + (readable && table.rows.size() <= most_open
                         ? html_table(table)
                         : html_folded_table(table, "rib summary --answers --format csv"));
}

std::string html_answer(const AnswerRecord& answer, Painter& painter) {
  constexpr std::size_t most_open = 8;
  const std::span sentences(answer.sentences);
  const std::size_t told = sentences.size() > most_open ? most_open - 2 : sentences.size();
  const auto builds = answer.attachments.find("builds");
  std::string html = html_element(
      "small", fmt::format("rib {}, on {} at {}", answer.study, answer.machine.name, answer.started));
  if (question_of(answer).find(answer.subject) == std::string::npos)
    html += html_element("pre", answer.subject);
  if (builds != answer.attachments.end()) html += html_builds(builds_from_json(builds->second));
  html += "<div class=\"answer\">" + html_list(sentences.first(told)) + "</div>\n";
  if (told < sentences.size()) html += html_folded("More on that", html_list(sentences.subspan(told)));
  std::vector<Chart> charts = pictures_of(answer);
  std::erase_if(charts, is_one_comparison);
  return html + html_answer_table(answer) + painter.html(std::move(charts));
}

PageSection section_of(std::span<const AnswerRecord* const> repeats, Painter& painter) {
  const AnswerRecord& latest = *repeats.back();
  PageSection section{latest.study, question_of(latest), headline_of(latest), html_answer(latest, painter)};
  if (repeats.size() == 1) return section;
  section.html += html_element("h3", counted(repeats.size() - 1, "earlier answer"));
  std::size_t failed = 0;
  for (const AnswerRecord* const earlier : repeats.first(repeats.size() - 1) | std::views::reverse) {
    const Headline headline = headline_of(*earlier);
    failed += headline.gate == Gate::failed ? 1U : 0U;
    section.html +=
        html_folded(fmt::format("{}: {}{}", earlier->started,
                                headline.gate == Gate::failed ? "The gate failed. " : "", headline.text),
                    html_answer(*earlier, painter));
  }
  section.headline.earlier_failures = failed;
  return section;
}

}  // namespace

std::vector<PageSection> answer_sections(std::span<const AnswerRecord> answers, Painter& painter) {
  std::map<std::string, std::size_t> places;
  std::vector<std::vector<const AnswerRecord*>> questions;
  for (const AnswerRecord& answer : answers) {
    const auto [place, is_new] = places.try_emplace(question_key(answer), questions.size());
    (is_new ? questions.emplace_back() : questions[place->second]).push_back(&answer);
  }
  // As people ask them: how much, why, whether a change helped, and what would happen.
  constexpr std::array<std::string_view, 6> order = {"watch",       "bench", "explain",
                                                     "sensitivity", "ab",    "predict"};
  std::ranges::stable_sort(
      questions, {}, [&](const auto& repeats) { return std::ranges::find(order, repeats.front()->study); });
  std::vector<PageSection> sections;
  sections.reserve(questions.size());
  for (const auto& repeats : questions) sections.push_back(section_of(repeats, painter));
  return sections;
}

}  // namespace rib
