#pragma once

// Pairs, in a table, in words and in a picture.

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
  PerResource<double> amounts = {unknown, unknown, unknown, unknown};
  double neighbour_ns = unknown;  ///< warm
  double interfere_ns = unknown;  ///< between the victim's calls or the guards, which slow it
  Estimate measured;
  bool is_measured = false;  ///< whether the prediction is that measurement
  std::string reason;        ///< why there is no prediction, or no measurement
  std::string placement;     ///< only two programs have these two, and their slowdown is that of CPU time
  Estimate wall_slowdown;
};

/// `phase` is empty if the workload declares none.
std::string victim_name(const std::string& name, const std::string& phase);
/// "1.31 times as long (1.20 to 1.43)", where `what` is "as long".
std::string in_times(const Estimate& slowdown, std::string_view what);

Table table_of(std::span<const Pair> pairs, bool for_people);
/// The pairs that suffer most come first.
std::vector<std::string> describe(std::span<const Pair> pairs);
/// A heat map of each machine's victims against its neighbours, if it has more than one pair.
std::vector<Chart> charts_of(std::span<const Pair> pairs);
/// All three, as one answer.
Findings findings_of(std::span<const Pair> pairs);

}  // namespace rib::prediction
