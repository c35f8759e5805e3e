#include "report/findings_section.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "report/distinction.hpp"
#include "report/html.hpp"
#include "report/parameter_words.hpp"
#include "report/summary_table.hpp"
#include "report/time_finding.hpp"
#include "stats/findings.hpp"
#include "stats/flags.hpp"

namespace rib {
namespace {

using Unit = Column::Unit;
using Rank = Finding::Rank;

struct Heading {
  std::string_view css_class;
  std::string_view text;
};
/// In the order of Finding::Rank.
constexpr std::array<Heading, 5> rank_headings = {{{"large", "Slowdown over 10%"},
                                                   {"measurable", "Measurable"},
                                                   {"negligible", "Negligible"},
                                                   {"unclear", "Unclear: needs more runs"},
                                                   {"plain", "Times only"}}};

std::string headline_of(const Finding& finding) {
  if (finding.row == nullptr) return describe_times(*finding.summary);
  const PointSummary& row = *finding.row;
  const bool is_largest = std::ranges::none_of(finding.summary->rows, [&](const PointSummary& other) {
    return other.slowdown.value > row.slowdown.value;
  });
  std::string text =
      fmt::format("{}{} times the baseline ({})", is_largest ? "up to " : "",
                  format_cell(row.slowdown.value, Unit::ratio),
                  row.slowdown.has_interval() ? format_interval(row.slowdown, Unit::ratio) : "no interval");
  if (row.idle_slowdown.value > 1.1)
    text += "; waiting as long gives " + format_cell(row.idle_slowdown.value, Unit::ratio);
  return text;
}

std::string details_of(const Finding& finding) {
  const ExperimentSummary& summary = *finding.summary;
  std::vector<std::string> parts = {summary.experiment.purpose};
  if (const PointSummary* row = finding.row) {
    const std::string where = values_in_words(summary, *row, distinguishing_parameters(summary));
    if (!where.empty()) parts.push_back(fmt::format("At {}.", where));
    if (!row->named_phase().empty()) parts.push_back(fmt::format("Phase {}.", row->phase));
    if (finding.rank == Rank::unclear && (row->slowdown.low > 1 || row->slowdown.high < 1))
      parts.emplace_back("With so few runs, one of this many points may stand out so by chance.");
    if (const auto doubts = doubts_of(*row); !doubts.empty())
      parts.push_back(fmt::format("Flagged: {}.", join(doubts, ", ")));
  }
  for (const std::string_view state : {status::failed, status::skipped}) {
    const auto rows =
        static_cast<std::size_t>(std::ranges::count(summary.rows, state, &PointSummary::status));
    if (rows > 0) parts.push_back(fmt::format("{} {}.", counted(rows, "row"), state));
  }
  return join(parts, " ");
}

}  // namespace

std::string html_findings(std::span<const ExperimentSummary> summaries) {
  if (summaries.empty()) return "";
  std::map<Rank, std::string> items;
  for (const Finding& finding : rank_findings(summaries)) {
    const ExperimentRecord& experiment = finding.summary->experiment;
    items[finding.rank] +=
        fmt::format("<li><a href=\"#experiment-{}\">{}</a>: {}{}</li>\n", experiment.id,
                    escape_html(name_among(experiment, summaries)), escape_html(headline_of(finding)),
                    html_element("small", details_of(finding)));
  }
  std::string html =
      "<h2>Findings</h2>\n<p><small>Each experiment is ranked by its worst point that stands out from the "
      "noise. Intervals are 95%, from the spread between processes.</small></p>\n";
  for (const auto& [rank, list] : items) {
    const Heading& heading = rank_headings.at(static_cast<std::size_t>(rank));
    html += fmt::format("<h3>{}</h3>\n<ul class=\"findings {}\">\n{}</ul>\n", heading.text, heading.css_class,
                        list);
  }
  return html;
}

}  // namespace rib
