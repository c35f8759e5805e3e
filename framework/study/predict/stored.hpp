#pragma once

// Portraits are kept with a prediction's answer, so that stores can be merged to add workloads.

#include <vector>

#include "study/predict/pairs.hpp"

namespace rib::prediction {

inline constexpr const char* portraits_attachment = "portraits";

struct StoredPairs {
  std::vector<Pair> pairs;
  std::vector<std::string> notes;  ///< on what could not be paired
};

/// Every victim beside every neighbour that was measured on its machine and in its way. The latest portrait
/// of a workload counts, in each part.
StoredPairs pairs_in(std::span<const AnswerRecord> answers);

}  // namespace rib::prediction
