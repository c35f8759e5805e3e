#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "report/aligned.hpp"
#include "store/json.hpp"

namespace rib {
namespace {

constexpr std::size_t page_rows = 10'000;

bool is_unknown(const Cell& cell) { return std::holds_alternative<std::monostate>(cell); }

/// Numbers and flags are written alike in CSV and JSON.
void append_plain(std::string& line, const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) line += fmt::format_int(*whole).c_str();
  if (const auto* number = std::get_if<double>(&cell))
    fmt::format_to(std::back_inserter(line), "{:.12g}", *number);
  if (const auto* flag = std::get_if<bool>(&cell)) line += *flag ? "true" : "false";
}

void append_csv(std::string& line, const std::string& text) {
  // A spreadsheet would run text that looks like a formula; after an apostrophe it stays text.
  const bool like_formula = trim(text).find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0;
  const bool plain = !like_formula && text.find_first_of(",;\"\r\n\t") == std::string::npos;
  line += plain ? text : fmt::format("\"{}{}\"", like_formula ? "'" : "", replace_all(text, "\"", "\"\""));
}

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto is_word = [&](std::size_t at) {
      return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
    };
    const bool inside_word = text[i] == '_' && is_word(i - 1) && is_word(i + 1);
    if (text[i] == '<' || text[i] == '&') {
      escaped += text[i] == '<' ? "&lt;" : "&amp;";
      continue;
    }
    if (std::string_view("\\`*_[]|~#$").find(text[i]) != std::string_view::npos && !inside_word)
      escaped += '\\';
    escaped += text[i];
  }
  return escaped;
}

}  // namespace

Format parse_format(std::string_view name) {
  const std::vector<std::string> names = {"table", "csv", "json", "markdown"};
  const auto found = std::ranges::find(names, name_key(name));
  if (found == names.end())
    throw InputError(fmt::format("there is no format '{}'; {}", one_line(name), suggest(name, names)));
  return static_cast<Format>(found - names.begin());
}

std::string as_text(std::string_view text, Format format) {
  return format == Format::markdown ? escape_markdown(one_line(text)) : one_line(text);
}

Cell number_cell(double value) { return std::isfinite(value) ? Cell(value) : Cell(); }

std::string format_cell(const Cell& cell, Column::Unit unit) {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "true" : "false";
  if (is_unknown(cell)) return "";
  const auto* const whole = std::get_if<std::int64_t>(&cell);
  const double number = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(cell);
  switch (unit) {
    case Column::Unit::bytes:
      return format_bytes(number);
    case Column::Unit::ns:
      return format_ns(number);
    case Column::Unit::ratio:
      return fmt::format("{:.{}f}", number, number < 1.9995 ? 3 : 2);
    case Column::Unit::none:
      break;
  }
  return whole != nullptr ? std::to_string(*whole) : format_number(number);
}

bool is_numeric(const Column& column, std::span<const Row> rows, std::size_t index) {
  return column.unit != Column::Unit::none || std::ranges::any_of(rows, [&](const Row& row) {
           return std::holds_alternative<std::int64_t>(row[index]) ||
                  std::holds_alternative<double>(row[index]);
         });
}

void drop_empty_columns(Table& table) {
  if (table.rows.empty()) return;
  for (std::size_t c = table.columns.size(); c-- > 0;) {
    const auto is_empty = [&](const Row& row) { return is_unknown(row[c]) || row[c] == Cell(std::string()); };
    if (!std::ranges::all_of(table.rows, is_empty)) continue;
    const auto offset = static_cast<std::ptrdiff_t>(c);
    table.columns.erase(table.columns.begin() + offset);
    for (Row& row : table.rows) row.erase(row.begin() + offset);
  }
}

TableWriter::TableWriter(std::ostream& out, Format format, std::vector<Column> columns)
    : out_(out), format_(format), columns_(std::move(columns)) {
  for (const Column& column : columns_) {
    json_keys_.push_back(quote_json(column.name) + ": ");
    if (!line_.empty()) line_ += ',';
    append_csv(line_, column.name);
  }
  if (format == Format::csv) out << line_ << '\n';
  if (format == Format::json) out << '[';
}

void TableWriter::add(const Row& row) {
  if (is_for_people(format_)) {
    page_.push_back(row);
    if (page_.size() == page_rows) write_page();
    return;
  }
  const bool json = format_ == Format::json;
  line_ = !json ? "" : written_++ == 0 ? "\n  {" : ",\n  {";
  for (std::size_t c = 0; c < row.size(); ++c) {
    if (c > 0) line_ += json ? ", " : ",";
    if (json) line_ += json_keys_[c];
    if (const auto* text = std::get_if<std::string>(&row[c])) {
      json ? void(line_ += quote_json(*text)) : append_csv(line_, *text);
    } else if (json && is_unknown(row[c])) {
      line_ += "null";
    } else {
      append_plain(line_, row[c]);
    }
  }
  out_ << line_ << (json ? '}' : '\n');
}

void TableWriter::write_page() {
  if (columns_.empty() || (written_ > 0 && page_.empty())) return;
  std::vector<TextColumn> texts;
  for (std::size_t c = 0; c < columns_.size(); ++c) {
    TextColumn& text = texts.emplace_back(
        TextColumn{{as_text(columns_[c].name, format_)}, is_numeric(columns_[c], page_, c)});
    for (const Row& row : page_)
      text.cells.push_back(as_text(format_cell(row[c], columns_[c].unit), format_));
  }
  if (format_ == Format::markdown) {
    write_as_markdown(out_, texts, written_ == 0);
  } else {
    write_for_terminal(out_ << (written_ > 0 ? "\n" : ""), texts);
  }
  written_ += page_.size();
  page_.clear();
}

void TableWriter::finish() {
  if (is_for_people(format_)) write_page();
  if (format_ == Format::json) out_ << (written_ > 0 ? "\n]\n" : "]\n");
  out_.flush();
}

void write_table(std::ostream& out, const Table& table, Format format) {
  for (std::size_t i = 0; i < table.caption.size() && is_for_people(format); ++i) {
    const std::string line = as_text(table.caption[i], format);
    out << (format == Format::table ? line : i == 0 ? "### " + line + "\n" : "- " + line) << '\n';
    if (i + 1 == table.caption.size() && (format == Format::table || i > 0)) out << '\n';
  }
  if (table.columns.empty()) return;
  TableWriter writer(out, format, table.columns);
  for (const Row& row : table.rows) writer.add(row);
  writer.finish();
}

void write_tables(std::ostream& out, std::span<const Table> tables, Format format) {
  for (const Table& table : tables) {
    write_table(out, table, format);
    if (is_for_people(format) && !table.rows.empty()) out << '\n' << std::flush;
  }
}

}  // namespace rib
