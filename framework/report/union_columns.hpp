#pragma once

#include <algorithm>

#include "report/table.hpp"

namespace rib {

/// Lets rows of another shape follow in a table, since CSV and JSON can hold only one.
class UnionColumns {
 public:
  /// Adds those of `own` that `all` lacks. `all` must outlive it, and may grow further.
  UnionColumns(std::vector<Column>& all, const std::vector<Column>& own) : all_(all) {
    for (const Column& column : own) {
      places_.push_back(
          static_cast<std::size_t>(std::ranges::find(all, column.name, &Column::name) - all.begin()));
      if (places_.back() == all.size()) all.push_back(column);
    }
  }

  /// A row of `own` as a row of `all`.
  [[nodiscard]] Row spread(Row row) const {
    Row wide(all_.size());
    for (std::size_t i = 0; i < row.size(); ++i) wide[places_[i]] = std::move(row[i]);
    return wide;
  }

 private:
  const std::vector<Column>& all_;
  std::vector<std::size_t> places_;
};

inline void append_rows(Table& all, Table more) {
  const UnionColumns places(all.columns, more.columns);
  for (Row& row : all.rows) row.resize(all.columns.size());
  for (Row& row : more.rows) all.rows.push_back(places.spread(std::move(row)));
}

}  // namespace rib
