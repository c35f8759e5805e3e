#pragma once

// What the rows of rib explain must be for a planted cause. No target depends on what was found.

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "tests/benchmarks/benchmark.hpp"
#include "tests/support/program.hpp"

namespace rib::test {

inline const Words planted_causes = {"data", "code", "translations", "branches", "vector-units"};
// As docs/explain.md states them.
inline constexpr double least_named_share = 0.05;
inline constexpr double least_slowdown = 0.05;

struct ExplainTrial {
  std::vector<CsvRow> rows;

  /// 0 if there is no such figure.
  [[nodiscard]] double figure(const std::string& name, const std::string& column) const {
    for (const CsvRow& row : rows) {
      const bool is_it = row.at("name") == name && (row.at("kind") == "cause" || row.at("kind") == "total");
      if (is_it && !row.at(column).empty()) return std::stod(row.at(column));
    }
    return 0;
  }

  /// The causes that a user is told of.
  [[nodiscard]] Words named() const {
    Words names = planted_causes;
    std::erase_if(names, [&](const std::string& name) {
      return figure(name, "share") < least_named_share || figure(name, "extra_ns_low") <= 0;
    });
    return names;
  }
};
using ExplainTrials = std::vector<ExplainTrial>;

inline int misses_in(std::size_t trials) { return static_cast<int>(trials / 20); }

template <class Holds>
bool nearly_always(std::string_view what, const ExplainTrials& trials, Holds holds) {
  return at_least(what, static_cast<double>(std::ranges::count_if(trials, holds)),
                  static_cast<double>(std::ssize(trials) - misses_in(trials.size())));
}

inline double usual_figure(const ExplainTrials& trials, const std::string& name, const std::string& column) {
  std::vector<double> values;
  for (const ExplainTrial& trial : trials) values.push_back(trial.figure(name, column));
  return median(values);
}

inline bool finds_no_other(const ExplainTrials& trials, const std::string& cause) {
  return nearly_always(
      "trials that time the call and name no absent cause", trials, [&](const ExplainTrial& trial) {
        const Words named = trial.named();
        return trial.figure("total", "warm_ns") > 0 && (named.empty() || named == Words{cause});
      });
}

inline bool finds_nothing(const ExplainTrials& trials) {
  return all_met({finds_no_other(trials, ""),
                  nearly_always("trials with nothing to explain", trials,
                                [](const ExplainTrial& trial) { return trial.rows.size() == 1; })});
}

inline bool finds_cause(const ExplainTrials& trials, const std::string& cause) {
  const auto is_largest = [&](const ExplainTrial& trial) {
    const auto share = [&](const std::string& name) { return trial.figure(name, "share"); };
    return std::ranges::count(trial.named(), cause) > 0 && share(cause) > share("other") &&
           std::ranges::max(planted_causes, {}, share) == cause;
  };
  return all_met({finds_no_other(trials, cause),
                  nearly_always("trials in which it is named and largest", trials, is_largest),
                  at_least("median share", usual_figure(trials, cause, "share"), 0.7)});
}

/// `parts` has the trials of each planted cause alone. What a part gives alone includes its small share of
/// other causes.
inline bool splits_causes(const ExplainTrials& together, const std::map<std::string, ExplainTrials>& parts) {
  std::map<std::string, double> alone;
  double sum = 0;
  for (const auto& [part, trials] : parts) {
    for (const std::string& name : planted_causes)
      alone[name] += std::max(usual_figure(trials, name, "extra_ns"), 0.0);
    sum += std::max(usual_figure(trials, "other", "extra_ns"), 0.0);
  }
  for (const auto& [name, ns] : alone) sum += ns;
  bool is_met = true;
  double shares = 0;
  for (const auto& [part, trials] : parts) {
    const double share = usual_figure(together, part, "share");
    shares += share;
    is_met &= at_most(
        fmt::format("{}: {:.2f} together, {:.2f} by the parts; apart", part, share, alone[part] / sum),
        std::abs(share - alone[part] / sum), 0.15);
  }
  return all_met({is_met, at_least("the share of the planted causes", shares, 0.7)});
}

}  // namespace rib::test
