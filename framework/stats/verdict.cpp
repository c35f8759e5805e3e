#include "stats/verdict.hpp"

#include <algorithm>
#include <numeric>

namespace rib {
namespace {

/// Of the error rate. The mean and the tail have half of the rest each.
constexpr double median_share = 0.8;
/// A mean or tail that lies out of bounds at this confidence is worth another look.
constexpr double suspicion = 0.8;
/// Rare slow calls scatter the mean, so a row is not let off while its mean may still be this far out of
/// bounds.
constexpr double mean_leeway = 0.05;

/// 1 if the whole interval lies above 1 + `margin`, -1 if it lies as far below 1, and otherwise 0.
int direction_of(const Estimate& ratio, double margin) {
  return ratio.low > 1 + margin ? 1 : ratio.high < 1 / (1 + margin) ? -1 : 0;
}

/// The mean speaks where the median explains less than half of its change, and the tail where neither has
/// moved by as much as `resolve`. But a gain in one figure never hides a loss in another, so no row that a
/// gate fails is faster without the gate.
void give_verdict(Judgement& row, double resolve) {
  int direction = direction_of(row.median, 0);
  std::string_view which = moved::median;
  const bool is_slight = std::abs(std::log(row.median.value)) < std::log1p(resolve);
  const int of_mean = direction_of(row.mean, resolve);
  const int of_tail = direction_of(row.tail, resolve);
  const bool is_explained =
      direction == of_mean && std::log(row.median.value) / std::log(row.mean.value) >= 0.5;
  if (of_mean != 0 && !is_explained && (direction <= 0 || of_mean > 0)) {
    direction = of_mean;
    which = moved::mean;
  }
  if (of_tail > 0 ? direction <= 0 || (is_slight && of_mean == 0)
                  : of_tail < 0 && direction <= 0 && is_slight && of_mean == 0) {
    direction = of_tail;
    which = moved::tail;
  }
  if (direction != 0) {
    row.verdict = direction > 0 ? verdict::slower : verdict::faster;
    row.moved = which;
  } else if (row.median.low >= 1 - resolve && row.median.high <= 1 + resolve) {
    row.verdict = verdict::same;
  }
}

}  // namespace

Judgement judge_ratios(const Estimate& median, const Estimate& mean, const Estimate& tail,
                       const Criteria& criteria) {
  Judgement row{median, mean, tail};
  give_verdict(row, criteria.resolve);
  const double limit = 1 + criteria.fail_above.value_or(unknown);
  if (median.high <= limit) row.gate = Gate::passed;
  if (median.low > limit || mean.low > limit || tail.low > limit) row.gate = Gate::failed;
  return row;
}

Judgement judge_runs(const RunRatios& runs, const Criteria& criteria, double error) {
  const double minor_error = error * (1 - median_share) / 2;
  // Rare slow calls are what the mean is for, so it keeps every run.
  const auto mean_at = [&](double confidence) {
    return geometric_estimate(runs.mean, least_reach, confidence, {false, runs.is_placed});
  };
  const auto tail_at = [&](double confidence) {
    return geometric_estimate(runs.tail, std::fmax(least_reach, runs.step_share), confidence,
                              {true, runs.is_placed});
  };
  Judgement row = judge_ratios(
      geometric_estimate(runs.median, least_reach, 1 - error * median_share, {true, runs.is_placed}),
      mean_at(1 - minor_error), tail_at(1 - minor_error), criteria);

  const Estimate likely_mean = mean_at(suspicion);
  const Estimate likely_tail = tail_at(suspicion);
  if (criteria.fail_above) {
    const double limit = 1 + *criteria.fail_above;
    if (row.gate == Gate::passed && (likely_mean.low > limit || likely_tail.low > limit))
      row.gate = Gate::open;
    row.is_settled =
        row.gate == Gate::failed || (row.gate == Gate::passed && !(likely_mean.high > limit + mean_leeway));
    return row;
  }
  Judgement suspected{row.median, likely_mean, likely_tail};
  give_verdict(suspected, criteria.resolve);
  row.is_settled = row.verdict != verdict::unclear && row.verdict == suspected.verdict &&
                   (row.moved != moved::median || suspected.moved == moved::median);
  if (row.verdict == verdict::same) {
    const double bound = 1 + criteria.resolve + mean_leeway;
    row.is_settled &= likely_mean.high <= bound && likely_mean.low >= 1 / bound;
  }
  return row;
}

Standing standing_of(std::span<const Judgement> others, double resolve) {
  std::vector<Estimate> times = {{1, 1, 1}};
  const bool by_means = std::ranges::count(others, moved::mean, &Judgement::moved) > 0;
  for (const Judgement& other : others) times.push_back(by_means ? other.mean : other.median);
  if (others.empty() || !std::ranges::all_of(times, &Estimate::has_interval)) return {};
  std::vector<std::size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t subject) { return times[subject].value; });
  Standing standing{.lead = times[order[1]].value / times[order[0]].value};
  for (std::size_t subject = 0; subject < times.size(); ++subject) {
    if (times[subject].low <= times[order[0]].high) standing.leaders.push_back(subject);
  }
  standing.is_settled =
      standing.leaders.size() == 1 || std::ranges::all_of(standing.leaders, [&](std::size_t subject) {
        return times[subject].high <= (1 + resolve) * times[subject].value;
      });
  return standing;
}

}  // namespace rib
