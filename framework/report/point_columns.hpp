#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "report/table.hpp"
#include "store/store.hpp"

namespace rib {

/// The columns that say which point a row is about, for a table that holds several experiments.
class PointColumns {
 public:
  explicit PointColumns(std::span<const ExperimentRecord> experiments)
      : parameters_(all_parameters(experiments)) {}

  /// These columns, followed by `rest`.
  [[nodiscard]] std::vector<Column> before(const std::vector<Column>& rest) const {
    std::vector<Column> columns = {{"experiment"}, {"machine"}, {"variant"}, {"phase"}};
    columns.insert(columns.end(), parameters_.begin(), parameters_.end());
    columns.insert(columns.end(), rest.begin(), rest.end());
    return columns;
  }

  /// Their cells for one point, followed by `rest`.
  [[nodiscard]] Row row(const ExperimentRecord& experiment, const std::string& phase,
                        std::span<const Cell> values, const Row& rest) const {
    Row cells = {experiment.name, experiment.machine.name, experiment.variant, phase};
    for (const Column& column : parameters_) {
      const auto found = std::ranges::find(experiment.parameters, column.name, &Column::name);
      const auto index = static_cast<std::size_t>(found - experiment.parameters.begin());
      cells.push_back(index < values.size() ? values[index] : Cell());
    }
    cells.insert(cells.end(), rest.begin(), rest.end());
    return cells;
  }

 private:
  std::vector<Column> parameters_;
};

}  // namespace rib
