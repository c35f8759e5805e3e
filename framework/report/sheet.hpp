#pragma once

#include <map>
#include <string>

#include "report/table.hpp"
#include "stats/statistics.hpp"

namespace rib {

/// One column, for both kinds of reader. A reader for whom it has no name is not shown it.
struct Field {
  std::string name;   ///< for programs
  std::string label;  ///< for people
  Column::Unit unit = Column::Unit::none;
};

/// Makes a table from rows that describe themselves, once for people and programs alike. A column appears
/// where it is first described, and rows that do not describe it leave it unknown.
class Sheet {
 public:
  explicit Sheet(bool for_people) : for_people_(for_people) {}

  [[nodiscard]] bool is_for_people() const { return for_people_; }

  void begin_row() { table_.rows.emplace_back(table_.columns.size()); }
  /// Keeps the columns that the row described, so that programs get them even from a table without rows.
  void discard_row() { table_.rows.pop_back(); }

  void add(const Field& field, Cell cell);
  void add(const Column& parameter, Cell cell) { put(parameter.name, parameter, std::move(cell)); }
  /// Programs get NAME, NAME_low and NAME_high. People get the value, and the interval if that has a label.
  void add(const Field& field, const Estimate& estimate, const std::string& interval_label = "95% interval");

  /// For people, what all rows share in the first `settings` columns moves into the caption, a line for each
  /// stage, and empty columns are left out.
  Table finish(std::vector<std::string> caption = {}, std::size_t settings = 0) &&;

 private:
  void put(const std::string& key, const Column& column, Cell cell);

  bool for_people_;
  Table table_;
  std::map<std::string, std::size_t> places_;
};

/// Unknown if it is empty.
inline Cell text_cell(const std::string& text) { return text.empty() ? Cell() : Cell(text); }

/// "1.40 to 1.44"; empty if there is no interval.
std::string format_interval(const Estimate& estimate, Column::Unit unit);

}  // namespace rib
