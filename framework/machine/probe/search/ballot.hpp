#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "machine/probe/search/capacity.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

/// An attempt gave an answer that nothing contradicts, and it needs more votes.
class TooFewVotes : public Inconclusive {
 public:
  TooFewVotes() : Inconclusive("too few attempts gave an answer") {}
};

/// Collects the answers of independent attempts. Each dissenting vote takes three more to outweigh.
template <class Answer>
class Ballot {
 public:
  explicit Ballot(std::size_t needed_votes) : needed_votes_(needed_votes) {}

  /// An attempt came to `answer`, and its own check refuted it. Two such objections take one more vote.
  void object_to(const Answer& answer) { ++objections_[answer]; }

  /// Returns `answer` if it has now won, and throws Inconclusive if not.
  Answer cast(const Answer& answer) {
    const std::size_t votes = ++votes_[answer];
    const std::size_t dissent = ++total_ - votes;
    if (votes >= needed_votes_ + 3 * dissent + objections_[answer] / 2) return answer;
    if (dissent == 0) throw TooFewVotes();
    throw Inconclusive("attempts gave different answers");
  }

 private:
  std::size_t needed_votes_;
  std::size_t total_ = 0;
  std::map<Answer, std::size_t> votes_;
  std::map<Answer, std::size_t> objections_;
};

/// The same for answers that may be ranges. Noise blurs a sharp knee now and then, so a range needs more
/// votes the more attempts were exact; and an exact answer must not be a rare one among ranges.
class CapacityBallot {
 public:
  /// Returns the answer that has now won, and throws Inconclusive if none has.
  Capacity cast(const Capacity& answer);

 private:
  /// The median of the ranges, if most of them agree with it.
  [[nodiscard]] Capacity agreed_range() const;

  std::map<std::size_t, std::size_t> exact_votes_;
  std::size_t exact_total_ = 0;
  std::vector<Capacity> ranges_;
};

}  // namespace rib::probe
