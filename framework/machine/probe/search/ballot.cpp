#include "machine/probe/search/ballot.hpp"

#include <algorithm>

namespace rib::probe {
namespace {

constexpr std::size_t least_capacity_votes = 3;
/// This many ranges win even if they are steep, or some attempts were exact.
constexpr std::size_t ample_range_votes = 10;

}  // namespace

Capacity CapacityBallot::cast(const Capacity& answer) {
  if (answer.is_exact()) {
    const std::size_t votes = ++exact_votes_[answer.low];
    const std::size_t dissent = ++exact_total_ - votes;
    if (votes >= least_capacity_votes + 3 * dissent && 3 * votes >= ranges_.size()) return answer;
    if (dissent > 0) throw Inconclusive("attempts gave different answers");
    throw TooFewVotes();
  }
  ranges_.push_back(answer);
  const auto soft = static_cast<std::size_t>(std::ranges::count(ranges_, false, &Capacity::is_steep));
  if (soft < least_capacity_votes + 1 + 2 * exact_total_ && ranges_.size() < ample_range_votes)
    throw TooFewVotes();
  return agreed_range();
}

Capacity CapacityBallot::agreed_range() const {
  const auto middle = [&](std::size_t Capacity::*member) {
    std::vector<Capacity> sorted = ranges_;
    std::ranges::sort(sorted, {}, member);
    return sorted[sorted.size() / 2].*member;
  };
  const Capacity range{middle(&Capacity::usable), middle(&Capacity::low), middle(&Capacity::high)};
  const auto overlapping = static_cast<std::size_t>(std::ranges::count_if(
      ranges_, [&](const Capacity& other) { return other.low <= range.high && other.high >= range.low; }));
  std::size_t dissent = ranges_.size() - overlapping;
  for (const auto& [count, votes] : exact_votes_)
    dissent += count < range.low || count > range.high ? votes : 0;
  if (overlapping < least_capacity_votes + 3 * dissent) throw Inconclusive("attempts gave different answers");
  return range;
}

}  // namespace rib::probe
