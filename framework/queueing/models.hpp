#pragma once

// Turns the sweeps in a store into models of duration against degree of usage.

#include <optional>
#include <string>
#include <vector>

#include "report/table.hpp"
#include "stats/summary.hpp"

namespace rib {

struct ModelOptions {
  std::optional<std::string> degree_column;
  std::vector<double> degrees;  ///< at which to give the duration; if none, those measured
  bool per_operation = false;
  std::optional<std::string> selected;  ///< the name of the only model to give
};

/// One table for programs, which is a model file, or one for each model for people.
std::vector<Table> model_tables(const std::vector<ExperimentSummary>& summaries, const ModelOptions& options,
                                bool for_people);

}  // namespace rib
