#include "stats/findings.hpp"

#include <algorithm>
#include <array>

namespace rib {
namespace {

using Rank = Finding::Rank;

Rank rank_of(const PointSummary& row, double confidence) {
  const Estimate strict = slowdown_of(row, confidence);
  if (strict.low > 1 && strict.value > 1.1) return Rank::large;
  if (strict.low > 1 || strict.high < 1) return Rank::measurable;
  return row.slowdown.high <= 1.1 ? Rank::negligible : Rank::unclear;
}

/// Within one experiment, a point that may hide a large effect outweighs a speed-up, and those that rule one
/// out.
auto weight_of(const Finding& finding) {
  const double slowdown = finding.row != nullptr ? finding.row->slowdown.value : 0;
  const bool is_speed_up = finding.rank == Rank::measurable && slowdown < 1;
  constexpr std::array order = {0, 1, 4, 2, 5};  // by rank; 3 is for speed-ups
  return std::pair(is_speed_up ? 3 : order.at(static_cast<std::size_t>(finding.rank)),
                   is_speed_up ? slowdown : -slowdown);
}

/// Its baseline need not be undisturbed, as beside background load.
bool is_about_times(const ExperimentRecord& experiment) {
  return experiment.plot.contains("y") &&
         (experiment.plot.at("y") == "ns" || experiment.plot.at("y") == "ns_per_op");
}

}  // namespace

std::vector<Finding> rank_findings(std::span<const ExperimentSummary> summaries) {
  std::vector<Finding> findings;
  for (const ExperimentSummary& summary : summaries) {
    const auto points = static_cast<double>(
        std::ranges::count_if(summary.rows, [](const PointSummary& row) { return row.slowdown.known(); }));
    Finding& best = findings.emplace_back(Finding{&summary});
    for (const PointSummary& row : summary.rows) {
      if (!row.slowdown.known() || is_about_times(summary.experiment)) continue;
      const Finding candidate{&summary, rank_of(row, 1 - 0.05 / points), &row};
      if (weight_of(candidate) < weight_of(best)) best = candidate;
    }
  }
  std::ranges::stable_sort(
      findings, {}, [](const Finding& finding) { return std::pair(finding.rank, weight_of(finding)); });
  return findings;
}

}  // namespace rib
