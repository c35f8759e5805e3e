#include "report/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rib {
namespace {

void move_constants_to_caption(Table& table, std::size_t count) {
  if (table.rows.empty()) return;
  std::string open_line;
  for (std::size_t c = 0; c < count; ++c) {
    const Column& column = table.columns[c];
    // A row whose workload lacks a parameter has no other value for it.
    const auto has_it = [&](const Row& row) {
      return column.key.empty() || column.key == "workload" || row[c] != Cell();
    };
    const auto holder = std::ranges::find_if(table.rows, has_it);
    const Cell first = holder != table.rows.end() ? (*holder)[c] : Cell();
    if (std::ranges::any_of(table.rows, [&](const Row& row) { return has_it(row) && row[c] != first; }))
      continue;
    for (Row& row : table.rows) row[c] = {};

    const std::string value = format_cell(first, column.unit);
    const std::string& group = column.stage.empty() ? column.name : column.stage;
    if (value.empty() || (column.key == "placement" && value == "interleaved")) continue;
    const std::string item =
        column.key.empty() || column.key == "workload" ? value : column.key + " " + value;
    if (std::exchange(open_line, group) == group) {
      table.caption.back() += ", " + item;
    } else {
      table.caption.push_back(fmt::format("{}: {}", group, item));
    }
  }
}

}  // namespace

void Sheet::put(const std::string& key, const Column& column, Cell cell) {
  const auto [place, is_new] = places_.try_emplace(key, table_.columns.size());
  if (is_new) table_.columns.push_back(column);
  Row& row = table_.rows.back();
  row.resize(table_.columns.size());
  row[place->second] = std::move(cell);
}

void Sheet::add(const Field& field, Cell cell) {
  const std::string& heading = for_people_ ? field.label : field.name;
  if (!heading.empty())
    put(field.name.empty() ? heading : field.name, {heading, field.unit}, std::move(cell));
}

void Sheet::add(const Field& field, const Estimate& estimate, const std::string& interval_label) {
  add(field, number_cell(estimate.value));
  if (!for_people_ && !field.name.empty()) {
    add({field.name + "_low", "", field.unit}, number_cell(estimate.low));
    add({field.name + "_high", "", field.unit}, number_cell(estimate.high));
  } else if (for_people_ && !field.label.empty()) {
    // An interval is text, which only a unit aligns with the numbers.
    const auto unit = field.unit == Column::Unit::none ? Column::Unit::ratio : field.unit;
    add({field.name + " interval", interval_label, unit}, format_interval(estimate, field.unit));
  }
}

Table Sheet::finish(std::vector<std::string> caption, std::size_t settings) && {
  for (Row& row : table_.rows) row.resize(table_.columns.size());
  table_.caption = std::move(caption);
  if (for_people_) {
    move_constants_to_caption(table_, settings);
    drop_empty_columns(table_);
  }
  return std::move(table_);
}

std::string format_interval(const Estimate& estimate, Column::Unit unit) {
  if (!estimate.has_interval()) return "";
  return fmt::format("{} to {}", format_cell(estimate.low, unit), format_cell(estimate.high, unit));
}

}  // namespace rib
