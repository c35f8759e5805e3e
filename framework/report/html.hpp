#pragma once

// Pieces of a page. Whatever text they are given stays text.

#include <span>
#include <string>
#include <string_view>

#include "report/chart.hpp"
#include "report/table.hpp"

namespace rib {

inline constexpr std::size_t most_page_rows = 2000;
inline constexpr std::size_t most_open_rows = 30;

std::string escape_html(std::string_view text);
/// `<tag>text</tag>`.
std::string html_element(std::string_view tag, std::string_view text);
std::string html_list(std::span<const std::string> items);
/// Without its caption. It scrolls sideways on a narrow screen.
std::string html_table(const Table& table);
/// Closed until the reader opens it.
std::string html_folded(std::string_view label, std::string_view html);
/// Likewise. `command` prints all of a table that is too long for a page.
std::string html_folded_table(Table table, std::string_view command);
/// A term of a list of definitions; empty if `html` is.
std::string html_entry(std::string_view term, std::string_view html);
/// The commits, compilers and flags of what was measured.
std::string html_builds(std::span<const BuildRecord> builds);

/// Draws the pictures of one page.
class Painter {
 public:
  /// The first few are open. A chart of one point is left out, since a line of text says it all.
  std::string html(std::vector<Chart> charts);
  /// Why there are no pictures; empty if there are.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

 private:
  std::string obstacle_;
};

}  // namespace rib
