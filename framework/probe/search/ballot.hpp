#pragma once

#include <cstddef>
#include <map>

#include "probe/search/observer.hpp"

namespace rib::probe {

/// Collects the answers of independent attempts. Each dissenting vote takes three more to outweigh.
template <class Answer>
class Ballot {
 public:
  explicit Ballot(std::size_t needed_votes) : needed_votes_(needed_votes) {}

  /// Returns `answer` if it has now won, and throws Inconclusive if not.
  Answer cast(const Answer& answer) {
    const std::size_t votes = ++votes_[answer];
    const std::size_t dissent = ++total_ - votes;
    if (votes >= needed_votes_ + 3 * dissent) return answer;
    throw Inconclusive(dissent > 0 ? "attempts gave different answers" : "too few attempts gave an answer");
  }

 private:
  std::size_t needed_votes_;
  std::size_t total_ = 0;
  std::map<Answer, std::size_t> votes_;
};

}  // namespace rib::probe
