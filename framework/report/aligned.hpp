#pragma once

// Text in columns.

#include <ostream>
#include <span>
#include <string>
#include <vector>

namespace rib {

struct TextColumn {
  std::vector<std::string> cells;  ///< the heading comes first
  bool is_numeric = false;
};

/// Within 120 characters, and with nothing left out. Headings are broken first, and then long text. Columns
/// that still do not fit go into further tables, whose rows are numbered.
void write_for_terminal(std::ostream& out, std::span<const TextColumn> columns);
void write_as_markdown(std::ostream& out, std::span<const TextColumn> columns, bool with_headings);

}  // namespace rib
