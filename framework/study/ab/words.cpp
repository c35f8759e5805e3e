#include "study/ab/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "report/table.hpp"

namespace rib::ab {
namespace {

std::string ratio_text(double ratio) { return format_cell(ratio, Column::Unit::ratio); }

std::string listed(std::vector<std::string> names) {
  if (names.size() < 2) return join(names, "");
  const std::string last = names.back();
  names.pop_back();
  return join(names, ", ") + " and " + last;
}

/// "3.0% more time (2.7% to 3.3%)", or as a multiple once that is easier to read.
std::string change_text(const Estimate& ratio) {
  if (ratio.value >= 2)
    return fmt::format("{} times as long ({} to {})", ratio_text(ratio.value), ratio_text(ratio.low),
                       ratio_text(ratio.high));
  const auto percent = [](double value) { return 100 * std::abs(value - 1); };
  const auto [least, most] = std::minmax({percent(ratio.low), percent(ratio.high)});
  return fmt::format("{:.1f}% {} time ({:.1f}% to {:.1f}%)", percent(ratio.value),
                     ratio.value > 1 ? "more" : "less", least, most);
}

class Wording {
 public:
  explicit Wording(const Comparisons& answer) : answer_(answer), resolve_(answer.question.criteria.resolve) {}

  std::vector<std::string> sentences() && {
    const bool is_plain = answer_.sides.size() == 2 && answer_.sides.front().points.size() == 1;
    if (answer_.is_same_code) {
      sentences_.push_back(
          fmt::format("{} and {} are the same code, with the same libraries, so no times were compared.",
                      label(1), label(0)));
    } else if (answer_.sides.size() == 2 && answer_.sides.front().is_suite && !is_plain) {
      add_benchmarks();
    } else {
      if (!is_plain) add_standings();
      add_reversals();
      for (const Comparison& comparison : answer_.all) {
        for (const Result& result : comparison.results) add_result(comparison, result, is_plain);
      }
    }
    add_gate();
    if (!answer_.commits.empty()) sentences_.push_back(answer_.commits);
    std::ranges::copy(answer_.caveats, std::back_inserter(sentences_));
    return std::move(sentences_);
  }

 private:
  /// Neighbouring points of the sweep, of which the same is true.
  struct Stretch {
    std::string text;
    std::size_t first = 0;
    std::size_t last = 0;
    double least_lead = unknown;
    double most_lead = unknown;
  };

  static void extend(std::vector<Stretch>& stretches, const std::string& text, std::size_t point,
                     double lead = unknown) {
    if (stretches.empty() || stretches.back().text != text || stretches.back().last + 1 != point)
      stretches.push_back({text, point});
    Stretch& stretch = stretches.back();
    stretch = {text, stretch.first, point, std::fmin(stretch.least_lead, lead),
               std::fmax(stretch.most_lead, lead)};
  }

  static std::string phase_text(const std::string& phase) {
    return phase == "main" ? "" : " in phase " + phase;
  }
  [[nodiscard]] std::string heading(Condition condition, const std::string& phase) const {
    return fmt::format("When {}{}", answer_.condition_name(condition), phase_text(phase));
  }

  [[nodiscard]] const std::string& label(std::size_t side) const { return answer_.sides[side].label; }

  /// Begins with a space. Empty without a sweep.
  [[nodiscard]] std::string place(std::size_t first, std::size_t last) const {
    const std::vector<Subject>& points = answer_.sides.front().points;
    if (points.size() == 1) return "";
    if (first == last) return " at" + points[first].distinction;
    return " from" + points[first].distinction + " to" + points[last].distinction;
  }

  /// Among those that were measured. The leaders are sides.
  [[nodiscard]] Standing standing_in(const Comparison& comparison) const {
    std::vector<std::size_t> sides = {0};
    std::vector<Judgement> judgements;
    for (const Result& result : comparison.results) {
      if (result.status != status::ok) continue;
      sides.push_back(result.side);
      judgements.push_back(result.judgement);
    }
    Standing standing = standing_of(judgements, resolve_);
    for (std::size_t& leader : standing.leaders) leader = sides[leader];
    return standing;
  }

  [[nodiscard]] std::string standing_text(const Comparison& comparison, const Standing& standing) const {
    if (standing.leaders.empty()) return "there is no verdict";
    if (standing.leaders.size() == 1) return label(standing.leaders.front()) + " wins";
    std::vector<std::string> names;
    bool are_same = true;
    for (const std::size_t leader : standing.leaders) {
      names.push_back(label(leader));
      are_same &= leader == 0 || comparison.results[leader - 1].judgement.verdict == verdict::same;
    }
    return are_same ? fmt::format("{} are the same within {:g}%", listed(names), 100 * resolve_)
                    : fmt::format("the runs do not tell {} apart", listed(names));
  }

  void add_standings() {
    std::map<std::pair<Condition, std::string>, std::vector<Stretch>> all;
    for (const Comparison& comparison : answer_.all) {
      const Standing standing = standing_in(comparison);
      extend(all[{comparison.condition, comparison.phase}], standing_text(comparison, standing),
             comparison.point, standing.leaders.size() == 1 ? standing.lead : unknown);
    }
    for (const auto& [key, stretches] : all) {
      for (const Stretch& stretch : stretches) {
        std::string text = fmt::format("{}, {}{}", heading(key.first, key.second), stretch.text,
                                       place(stretch.first, stretch.last));
        if (std::isfinite(stretch.least_lead)) {
          const std::string least = ratio_text(stretch.least_lead);
          const std::string most = ratio_text(stretch.most_lead);
          text += fmt::format(": the {} takes {} times as long", answer_.sides.size() > 2 ? "next" : "other",
                              least == most ? least : fmt::format("{} to {}", least, most));
        }
        sentences_.push_back(text + ".");
      }
    }
  }

  void add_reversals() {
    std::map<std::pair<std::string, std::size_t>, std::vector<std::pair<std::size_t, Condition>>> winners;
    for (const Comparison& comparison : answer_.all) {
      const Standing standing = standing_in(comparison);
      if (standing.leaders.size() == 1)
        winners[{comparison.phase, comparison.point}].emplace_back(standing.leaders.front(),
                                                                   comparison.condition);
    }
    std::vector<Stretch> stretches;
    for (const auto& [key, wins] : winners) {
      std::set<std::size_t> different;
      std::vector<std::string> parts;
      for (const auto& [winner, condition] : wins) {
        different.insert(winner);
        parts.push_back(fmt::format("{} when {}", label(winner), answer_.condition_name(condition)));
      }
      if (different.size() > 1) extend(stretches, phase_text(key.first) + ": " + listed(parts), key.second);
    }
    for (const Stretch& stretch : stretches)
      sentences_.push_back("The winner changes with the condition" + place(stretch.first, stretch.last) +
                           stretch.text + ".");
  }

  /// Those of a suite that moved or were not measured, the worst first.
  void add_benchmarks() {
    std::vector<const Comparison*> told;
    for (const Comparison& comparison : answer_.all) {
      const Result& result = comparison.results.front();
      if (result.status != status::ok || !result.judgement.moved.empty()) told.push_back(&comparison);
    }
    std::ranges::stable_sort(told, std::greater(), [](const Comparison* one) {
      const Result& result = one->results.front();
      return std::pair(result.judgement.gate == Gate::failed,
                       result.status == status::ok ? result.judgement.deciding().value : 1);
    });
    for (const Comparison* const one : told) add_result(*one, one->results.front(), true);
    const std::size_t same =
        answer_.count([](const Result& one) { return one.judgement.verdict == verdict::same; });
    if (same > 0)
      sentences_.push_back(
          fmt::format("In {}, they are the same within {:g}%.", counted(same, "row"), 100 * resolve_));
  }

  /// In a sweep, only what the standings would hide.
  void add_result(const Comparison& comparison, const Result& result, bool is_plain) {
    const Judgement& row = result.judgement;
    const auto say = [&](const std::string& text) {
      sentences_.push_back(fmt::format("{}{}, {}.", heading(comparison.condition, comparison.phase),
                                       place(comparison.point, comparison.point), text));
    };
    const std::string& own = label(result.side);
    if (result.status != status::ok) {
      say(fmt::format("the comparison {}: {}", result.status == status::failed ? "failed" : "was skipped",
                      result.reason));
    } else if (!row.moved.empty() && (is_plain || row.moved != moved::median)) {
      const char* const calls = row.moved == moved::median ? "it takes"
                                : row.moved == moved::mean ? "its mean call takes"
                                                           : "its slowest calls (the 99th percentile) take";
      say(fmt::format("{} is {} than {}: {} {}", own, row.verdict, label(0), calls,
                      change_text(row.deciding())));
    } else if (is_plain && row.verdict == verdict::same) {
      say(fmt::format("{} is the same as {}, within {:g}%", own, label(0), 100 * resolve_));
    } else if (is_plain && result.reason.empty() && row.median.has_interval()) {
      say(fmt::format("it is unclear: {} takes {} to {} times as long as {}", own, ratio_text(row.median.low),
                      ratio_text(row.median.high), label(0)));
    } else if (is_plain) {
      say("there is no verdict: " + result.reason);
    }
  }

  /// Why a row is open, if that is not its interval; else empty.
  [[nodiscard]] std::string obstacle() const {
    for (const Comparison& comparison : answer_.all) {
      for (const Result& result : comparison.results) {
        if (result.status == status::ok && result.judgement.gate == Gate::open && !result.reason.empty())
          return result.reason;
      }
    }
    return "";
  }

  void add_gate() {
    const std::optional<double>& limit = answer_.question.criteria.fail_above;
    const auto rows = [&](auto test) {
      return answer_.count(
          [&](const Result& one) { return one.status == status::ok && test(one.judgement); });
    };
    const char* const remedy = answer_.question.has_given_runs ? "more --runs" : "a longer --budget";
    if (!limit) {
      const std::size_t unclear = rows([](const Judgement& row) { return row.verdict == verdict::unclear; });
      const bool has_intervals = rows([](const Judgement& row) { return row.median.has_interval(); }) > 0;
      if (unclear > 0)
        sentences_.push_back(fmt::format("For the {} left unclear, give {}{}.", counted(unclear, "row"),
                                         remedy, has_intervals ? " or a wider --resolve" : ""));
      return;
    }
    const std::size_t above = rows([](const Judgement& row) { return row.gate == Gate::failed; });
    const std::size_t open = rows([](const Judgement& row) { return row.gate == Gate::open; });
    const double percent = 100 * *limit;
    if (above > 0) {
      sentences_.push_back(fmt::format("The gate fails: {} slower by more than {:g}%.",
                                       counted(above, "row") + (above == 1 ? " is" : " are"), percent));
    } else if (answer_.gate() == Gate::failed) {
      sentences_.emplace_back("The gate fails, since a subject did.");
    } else if (open > 0 && !obstacle().empty()) {
      sentences_.push_back(fmt::format("The gate is undecided for {}: {}; give {}.", counted(open, "row"),
                                       obstacle(), remedy));
    } else if (open > 0) {
      sentences_.push_back(fmt::format("The gate is undecided: {} may lie on either side of {:g}%; give {}.",
                                       counted(open, "row"), percent, remedy));
    } else if (answer_.gate() == Gate::open) {
      sentences_.emplace_back(
          "The gate is undecided, since not every benchmark of the reference was compared.");
    } else {
      sentences_.push_back(fmt::format("The gate passes: no row is slower by more than {:g}%.", percent));
    }
  }

  const Comparisons& answer_;
  double resolve_;
  std::vector<std::string> sentences_;
};

}  // namespace

std::string title_of(const Comparisons& answer) {
  std::vector<std::string> others;
  for (std::size_t i = 1; i < answer.sides.size(); ++i) others.push_back(answer.sides[i].label);
  return listed(others) + " against " + answer.sides.front().label;
}

std::vector<std::string> describe(const Comparisons& answer) { return Wording(answer).sentences(); }

}  // namespace rib::ab
