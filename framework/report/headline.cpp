#include "report/headline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.hpp"
#include "report/distinction.hpp"
#include "report/parameter_words.hpp"
#include "report/sheet.hpp"
#include "report/short_names.hpp"
#include "report/time_finding.hpp"
#include "stats/flags.hpp"

namespace rib {
namespace {

using Rank = Finding::Rank;

/// How a study's rows are put into words.
struct Reading {
  std::string_view study;
  std::string_view sign;       ///< a column that only such rows have
  std::string_view ratio;      ///< the column that says how large a finding is
  std::string_view words;      ///< {} stands for that, and {NAME} for a cell
  bool leads_with_it = false;  ///< the answer's first sentence is the headline
};
constexpr std::array<Reading, 9> readings = {
    {{"ab", "measure.line", "ratio", "When {condition}, {subject} takes {} as long"},
     {"ab", "ratio", "ratio", "When {condition}, {name} takes {} as long in {subject}"},
     {"bench", "name", "lukewarm_slowdown", "When lukewarm, {name} takes {} its warm time"},
     {"explain", "explained", "slowdown", "{explained} {after}", true},
     {"predict", "batch", "slowdown", "In batches of {batch}, {stage} takes {} its warm time"},
     {"predict", "placement", "predicted",
      "Beside {neighbour}, {victim} takes {} its CPU time (placement {placement})"},
     {"predict", "victim", "predicted", "Beside {neighbour}, {victim} takes {} as long"},
     {"sensitivity", "lukewarm_slowdown", "lukewarm_slowdown", "When lukewarm, it takes {} its warm time"},
     {"watch", "name", "slowdown", "{name} takes {} its warm time"}}};

std::string times_text(const Estimate& ratio) {
  return format_cell(ratio.value, Column::Unit::ratio) + " times";
}

std::string with_remarks(const std::string& text, const Estimate& ratio, std::vector<std::string> remarks) {
  remarks.insert(remarks.begin(),
                 ratio.has_interval() ? format_interval(ratio, Column::Unit::ratio) : "no interval");
  std::erase(remarks, "");
  return fmt::format("{} ({}).", text, join(remarks, "; "));
}

std::string failures_text(std::span<const std::string> reasons) {
  return reasons.empty()
             ? ""
             : fmt::format("{} failed. {}", counted(reasons.size(), "row"), shortened(reasons.front(), 240));
}

class AnswerRows {
 public:
  explicit AnswerRows(const AnswerRecord& answer) : answer_(answer) {
    for (const Column& column : answer.columns) places_.emplace(column.name, &column - answer.columns.data());
    const auto* const found = std::ranges::find_if(readings, [&](const Reading& one) {
      return one.study == answer.study && places_.contains(one.sign);
    });
    if (found != readings.end()) reading_ = *found;
  }

  [[nodiscard]] std::string failures() const {
    std::vector<std::string> reasons;
    for (const Row& row : answer_.rows) {
      if (text(row, "status") == status::failed)
        reasons.push_back(text(row, "name") + ": " + text(row, "reason"));
    }
    return failures_text(reasons);
  }

  /// What a row is about, with `times` in the place of its figure.
  [[nodiscard]] std::string words_for(const Row& row, const std::string& times) const {
    std::string words;
    for (const std::string& part : split(reading_.words, '{')) {
      const std::size_t end = part.find('}');
      if (end != std::string::npos) words += end == 0 ? times : text(row, part.substr(0, end));
      words += part.substr(end + 1);
    }
    return words;
  }

  /// The row's phase, and its parameters: all of them, or those that differ between rows.
  [[nodiscard]] std::vector<std::string> settings(const Row& row, bool all) const {
    std::vector<std::string> found;
    if (const std::string phase = text(row, "phase"); !phase.empty() && phase != "main")
      found.push_back("phase " + phase);
    for (std::size_t c = 0; c < row.size(); ++c) {
      const Column& column = answer_.columns[c];
      const auto differs = [&](const Row& other) { return other[c] != row[c]; };
      if (!column.key.empty() && row[c] != Cell() && (all || std::ranges::any_of(answer_.rows, differs)))
        found.push_back(column.key + " " + format_cell(row[c], column.unit));
    }
    return found;
  }

  [[nodiscard]] Headline headline() const {
    std::optional<Gate> gate;
    for (const Row& row : answer_.rows) gate = std::max(gate, gate_of(row));
    const Row* const row = most_telling();
    const std::string first = answer_.sentences.empty() ? "" : answer_.sentences.front();
    Headline found{first, Rank::no_slowdown, 1, gate};
    if (row == nullptr) return found;
    const auto [ratio, which] = ratio_of(*row);
    if (ratio.known()) {
      std::vector<std::string> remarks = settings(*row, false);
      std::vector<std::string> names = split(text(*row, "flags"), ' ');
      std::erase(names, flag::speed_varied);  // both times of a ratio meet each change of speed
      const std::string flags = join(names, " ");
      remarks.insert(remarks.end(), {which, text(*row, "verdict"), text(*row, "reason"), text(*row, "basis"),
                                     flags.empty() ? "" : "flagged " + flags});
      found = {with_remarks(words_for(*row, times_text(ratio)), ratio, remarks), rank_of(*row),
               std::max(ratio.value, 1 / ratio.value), gate};
      if (reading_.leads_with_it) found.text = first;
    } else if (gate > Gate::passed) {
      found.text = fmt::format("{} was not compared: {}",
                               text(*row, places_.contains("measure.line") ? "subject" : "name"),
                               text(*row, "reason"));
    }
    return found;
  }

 private:
  [[nodiscard]] Cell cell(const Row& row, std::string_view column) const {
    const auto found = places_.find(column);
    return found != places_.end() ? row[found->second] : Cell();
  }
  [[nodiscard]] std::string text(const Row& row, std::string_view column) const {
    return format_cell(cell(row, column), Column::Unit::none);
  }
  [[nodiscard]] Estimate estimate(const Row& row, const std::string& column) const {
    const auto number = [&](const char* suffix) {
      return number_in(cell(row, column + suffix)).value_or(unknown);
    };
    return {number(""), number("_low"), number("_high")};
  }

  [[nodiscard]] std::optional<Gate> gate_of(const Row& row) const {
    for (const Gate gate : {Gate::passed, Gate::open, Gate::failed}) {
      if (text(row, "gate") == name_of(gate)) return gate;
    }
    return std::nullopt;
  }

  /// With words for it if it is not the median's. A gate fails by whichever is most surely above its limit.
  [[nodiscard]] std::pair<Estimate, std::string> ratio_of(const Row& row) const {
    std::pair<Estimate, std::string> found = {estimate(row, std::string(reading_.ratio)), ""};
    for (const std::string_view which : {moved::mean, moved::tail}) {
      const Estimate other = estimate(row, fmt::format("{}_ratio", which));
      if (gate_of(row) == Gate::failed ? other.low > found.first.high : text(row, "moved") == which)
        found = {other, which == moved::mean ? "the mean call" : "the slowest calls"};
    }
    return found;
  }

  [[nodiscard]] Rank rank_of(const Row& row) const {
    const Estimate ratio = ratio_of(row).first;
    const std::string verdict = text(row, "verdict");
    if (!ratio.known()) return Rank::no_slowdown;
    if (verdict == verdict::same) return Rank::negligible;
    if (verdict == verdict::unclear) return Rank::unclear;
    if (ratio.low > 1 && ratio.value > 1.1) return Rank::large;
    if (!verdict.empty() || ratio.low > 1) return Rank::measurable;
    return ratio.high <= 1.1 ? Rank::negligible : Rank::unclear;
  }

  /// The worst gate, then a sure loss, then a sure gain, and then what is still open. Null without rows.
  [[nodiscard]] const Row* most_telling() const {
    const auto found = std::ranges::max_element(answer_.rows, {}, [&](const Row& row) {
      constexpr std::array order = {4, 3, 1, 2, 0};  // by rank
      const double ratio = ratio_of(row).first.value;
      return std::tuple(gate_of(row).value_or(Gate::passed), order.at(static_cast<std::size_t>(rank_of(row))),
                        text(row, "verdict") == verdict::slower, std::fmax(std::abs(std::log(ratio)), 0));
    });
    return found != answer_.rows.end() ? &*found : nullptr;
  }

  const AnswerRecord& answer_;
  std::map<std::string_view, std::size_t> places_;
  Reading reading_;
};

}  // namespace

Headline headline_of(const AnswerRecord& answer) {
  const AnswerRows rows(answer);
  Headline found = rows.headline();
  found.failures = rows.failures();
  return found;
}

std::string question_key(const AnswerRecord& answer) {
  const AnswerRows rows(answer);
  std::set<std::string> about;
  for (const Row& row : answer.rows)
    about.insert(rows.words_for(row, "") + join(rows.settings(row, true), "\n"));
  std::vector<std::string> parts = {answer.study, answer.subject, answer.machine.name};
  parts.insert(parts.end(), about.begin(), about.end());
  return join(parts, "\n");
}

Headline headline_of(const Finding& finding) {
  const ExperimentSummary& summary = *finding.summary;
  std::vector<std::string> reasons;
  for (const PointSummary& row : summary.rows) {
    if (row.status == status::failed) reasons.push_back(row.reason);
  }
  if (finding.row == nullptr) return {.text = describe_times(summary), .failures = failures_text(reasons)};
  const PointSummary& row = *finding.row;
  const bool is_largest = std::ranges::none_of(
      summary.rows, [&](const PointSummary& other) { return other.slowdown.value > row.slowdown.value; });
  std::vector<std::string> remarks = {values_in_words(summary, row, distinguishing_parameters(summary))};
  if (!row.named_phase().empty()) remarks.push_back("phase " + row.phase);
  if (row.idle_slowdown.value > 1.1)
    remarks.push_back("waiting as long gives " + times_text(row.idle_slowdown));
  if (const auto doubts = doubts_of(row); !doubts.empty()) remarks.push_back("flagged " + join(doubts, " "));
  std::string text = with_remarks(
      fmt::format("It takes {}{} its baseline", is_largest ? "up to " : "", times_text(row.slowdown)),
      row.slowdown, remarks);
  if (finding.rank == Rank::unclear && (row.slowdown.low > 1 || row.slowdown.high < 1))
    text += " With so few runs, one of this many points may stand out so by chance.";
  return {.text = text,
          .rank = finding.rank,
          .ratio = std::max(row.slowdown.value, 1 / row.slowdown.value),
          .failures = failures_text(reasons)};
}

std::string question_of(const AnswerRecord& answer) {
  static const std::map<std::string, std::pair<std::string, std::string>> questions = {
      {"ab", {"Which is faster: ", "?"}},
      {"bench", {"How much slower are the benchmarks of ", " when they are not warm?"}},
      {"explain", {"Why is ", " slower?"}},
      {"predict", {"What will a neighbour cost ", "?"}},
      {"sensitivity", {"What is ", " sensitive to?"}},
      {"watch", {"What does sharing cost inside ", "?"}}};
  const auto known = questions.find(answer.study);
  const std::string subject = shortened(answer.subject, 100);
  return known == questions.end() ? subject : known->second.first + subject + known->second.second;
}

}  // namespace rib
