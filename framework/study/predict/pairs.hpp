#pragma once

// Predicted pairs, in a table, in words and in a picture.

#include <span>
#include <string>
#include <vector>

#include "report/chart.hpp"
#include "report/table.hpp"
#include "study/driver.hpp"
#include "study/predict/prediction.hpp"

namespace rib::prediction {

struct Pair {
  std::string machine;
  std::string victim;
  std::string neighbour;
  Prediction prediction;
  PerResource<double> amounts{};
  double neighbour_ns = unknown;  ///< warm
  double interfere_ns = unknown;  ///< between the guards, which slow it
  Estimate measured;
  std::string reason;  ///< why there is no prediction, or no measurement
};

Pair pair_of(const Portrait& victim, std::size_t phase, const Portrait& neighbour,
             const std::string& machine);

Table table_of(std::span<const Pair> pairs, bool for_people);
/// The pairs that suffer most come first.
std::vector<std::string> describe(std::span<const Pair> pairs);
/// A heat map of each machine's victims against its neighbours, if it has more than one pair.
std::vector<Chart> charts_of(std::span<const Pair> pairs);
/// All three, as one answer.
Findings findings_of(std::span<const Pair> pairs);

}  // namespace rib::prediction
