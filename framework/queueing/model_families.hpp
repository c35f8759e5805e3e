#pragma once

// Finds the sweeps in a store that can become resource models.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "stats/summary.hpp"

namespace rib {

/// Rows of one experiment that differ only in the degree.
struct Family {
  const ExperimentRecord* experiment = nullptr;
  std::size_t degree_column = 0;
  std::string name;
  std::map<double, const PointSummary*> rows;
};

/// `asked` names the degree's column. Warns of experiments that give none, and throws InputError if all do.
std::vector<Family> all_families(const std::vector<ExperimentSummary>& summaries,
                                 const std::optional<std::string>& asked);

}  // namespace rib
