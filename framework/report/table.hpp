#pragma once

#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "store/records.hpp"

namespace rib {

using Row = std::vector<Cell>;

/// What every command prints, in any format.
struct Table {
  std::vector<Column> columns;
  std::vector<Row> rows;
  std::vector<std::string> caption;  ///< a title and further lines, shown to people only
};

enum class Format { table, csv, json, markdown };

/// Throws InputError.
Format parse_format(std::string_view name);
/// People get units, and may get fewer columns; programs get every column, in bytes and nanoseconds.
inline bool is_for_people(Format format) { return format == Format::table || format == Format::markdown; }

/// One line in which nothing is markup. All that people are shown goes through it.
std::string as_text(std::string_view text, Format format);

/// Unknown for NaN and infinity.
Cell number_cell(double value);
/// As people read it; empty if unknown.
std::string format_cell(const Cell& cell, Column::Unit unit);
bool is_numeric(const Column& column, std::span<const Row> rows, std::size_t index);
void drop_empty_columns(Table& table);

/// Writes rows as they come, so that an export needs no memory for them.
class TableWriter {
 public:
  TableWriter(std::ostream& out, Format format, std::vector<Column> columns);
  void add(const Row& row);
  void finish();

 private:
  void write_page();

  std::ostream& out_;
  Format format_;
  std::vector<Column> columns_;
  std::vector<std::string> json_keys_;
  std::vector<Row> page_;  ///< rows for people wait here, to be aligned
  std::size_t written_ = 0;
  std::string line_;
};

void write_table(std::ostream& out, const Table& table, Format format);
/// For people, an empty line follows each.
void write_tables(std::ostream& out, std::span<const Table> tables, Format format);

}  // namespace rib
