#include "analysis/findings.hpp"

#include <algorithm>

namespace rib {
namespace {

using Rank = Finding::Rank;

Rank rank_of(const PointSummary& row, double confidence) {
  const Estimate strict = slowdown_of(row, confidence);
  if (strict.low > 1 && strict.value > 1.1) return Rank::large;
  if (strict.low > 1 || strict.high < 1) return Rank::measurable;
  return row.slowdown.high <= 1.1 ? Rank::negligible : Rank::unclear;
}

/// Within one experiment, a point that may hide a large effect outweighs those that rule one out.
auto weight_of(const Finding& finding) {
  const int rank = finding.rank == Rank::unclear ? static_cast<int>(Rank::measurable) * 2 + 1
                                                 : static_cast<int>(finding.rank) * 2;
  const double slowdown = finding.row != nullptr ? finding.row->slowdown.value : 0;
  return std::pair(rank, -slowdown);
}

}  // namespace

std::vector<Finding> rank_findings(std::span<const ExperimentSummary> summaries) {
  std::vector<Finding> findings;
  for (const ExperimentSummary& summary : summaries) {
    const auto points = static_cast<double>(
        std::ranges::count_if(summary.rows, [](const PointSummary& row) { return row.slowdown.known(); }));
    Finding& best = findings.emplace_back(Finding{&summary});
    for (const PointSummary& row : summary.rows) {
      if (!row.slowdown.known()) continue;
      const Finding candidate{&summary, rank_of(row, 1 - 0.05 / points), &row};
      if (weight_of(candidate) < weight_of(best)) best = candidate;
    }
  }
  std::ranges::stable_sort(
      findings, {}, [](const Finding& finding) { return std::pair(finding.rank, weight_of(finding)); });
  return findings;
}

}  // namespace rib
