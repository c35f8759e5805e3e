#include "report/aligned.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"

namespace rib {
namespace {

constexpr std::size_t terminal_width = 120;
constexpr std::string_view column_gap = "  ";
/// Text is not broken into shorter lines than this.
constexpr std::size_t narrowest_text = 24;
constexpr std::string_view breaks = " ._/<>";

bool begins_character(char byte) { return (byte & 0xc0) != 0x80; }

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, begins_character));
}

std::size_t widest(std::span<const std::string> texts) {
  std::size_t width = 3;
  for (const std::string& text : texts) width = std::max(width, width_of(text));
  return width;
}

std::string padded(std::string text, std::size_t width, bool is_numeric) {
  return text.insert(is_numeric ? 0 : text.size(), width - width_of(text), ' ');
}

/// Lines end at a space if they can, and otherwise after another of the breaks.
std::vector<std::string> broken(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (width_of(text) > width) {
    std::size_t end = 0;
    for (std::size_t letters = 0; !begins_character(text[end]) || letters++ < width;) ++end;
    std::size_t place = text.rfind(' ', end);
    if (place == std::string_view::npos) place = text.find_last_of(breaks, end - 1);
    if (place != std::string_view::npos && place > 0 && (place >= end / 4 || text[place] == ' '))
      end = place + 1;
    lines.emplace_back(trim(text.substr(0, end)));
    text = trim(text.substr(end));
  }
  lines.emplace_back(text);
  return lines;
}

struct Fitted {
  explicit Fitted(const TextColumn& of) : column(&of), width(widest(of.cells)) {
    std::size_t longest_piece = 0;
    std::size_t piece = 0;
    for (const char byte : of.cells.front()) {
      longest_piece = std::max(longest_piece, piece += byte != ' ' && begins_character(byte) ? 1U : 0U);
      if (breaks.find(byte) != std::string_view::npos) piece = 0;
    }
    // A heading takes about two lines.
    const std::size_t heading =
        std::min(std::max(longest_piece, width_of(of.cells.front()) / 2), narrowest_text);
    without_heading = std::max(widest(std::span(of.cells).subspan(1)), heading);
    least = of.is_numeric ? without_heading : std::min(without_heading, narrowest_text);
  }

  const TextColumn* column;
  std::size_t width;
  std::size_t without_heading = 0;
  std::size_t least = 0;
};

std::size_t total_of(std::span<const Fitted> columns, std::size_t Fitted::*width) {
  std::size_t total = column_gap.size() * (columns.size() - 1);
  for (const Fitted& one : columns) total += one.*width;
  return total;
}

void write_block(std::ostream& out, std::vector<Fitted> columns) {
  const auto is_too_wide = [&] { return total_of(columns, &Fitted::width) > terminal_width; };
  if (is_too_wide()) {
    for (Fitted& one : columns)
      one.width = std::max(one.least, std::min(one.without_heading, terminal_width));
  }
  const auto slack = [](const Fitted& one) { return one.width - one.least; };
  while (is_too_wide() && slack(std::ranges::max(columns, {}, slack)) > 0)
    --std::ranges::max_element(columns, {}, slack)->width;

  const auto write_row = [&](auto text_of, bool stands_on_last_line) {
    std::vector<std::vector<std::string>> cells;
    std::size_t height = 0;
    for (const Fitted& one : columns)
      height = std::max(height, cells.emplace_back(broken(text_of(one), one.width)).size());
    std::vector<std::string> lines(height);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      cells[c].insert(stands_on_last_line ? cells[c].begin() : cells[c].end(), height - cells[c].size(), "");
      for (std::size_t i = 0; i < height; ++i)
        lines[i]
            .append(padded(cells[c][i], columns[c].width, columns[c].column->is_numeric))
            .append(column_gap);
    }
    for (const std::string& line : lines) out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  };
  write_row([](const Fitted& one) { return one.column->cells.front(); }, true);
  write_row([](const Fitted& one) { return std::string(one.width, '-'); }, false);
  for (std::size_t r = 1; r < columns.front().column->cells.size(); ++r)
    write_row([&](const Fitted& one) { return one.column->cells[r]; }, false);
}

}  // namespace

void write_for_terminal(std::ostream& out, std::span<const TextColumn> columns) {
  const std::vector<Fitted> all(columns.begin(), columns.end());
  if (total_of(all, &Fitted::least) <= terminal_width) return write_block(out, all);
  TextColumn numbers{{"row"}, true};
  while (numbers.cells.size() < columns.front().cells.size())
    numbers.cells.push_back(std::to_string(numbers.cells.size()));
  std::vector<Fitted> block = {Fitted(numbers)};
  for (const Fitted& one : all) {
    if (block.size() > 1 &&
        total_of(block, &Fitted::least) + column_gap.size() + one.least > terminal_width) {
      write_block(out, std::exchange(block, {block.front()}));
      out << '\n';
    }
    block.push_back(one);
  }
  write_block(out, block);
}

void write_as_markdown(std::ostream& out, std::span<const TextColumn> columns, bool with_headings) {
  std::vector<std::string> lines(columns.front().cells.size() + 1, "|");
  for (const TextColumn& column : columns) {
    const std::size_t width = widest(column.cells);
    const auto add = [&](std::size_t line, const std::string& text) {
      lines[line].append(" ").append(padded(text, width, column.is_numeric)).append(" |");
    };
    add(1, std::string(width - 1, '-') + (column.is_numeric ? ':' : '-'));
    for (std::size_t r = 0; r < column.cells.size(); ++r) add(r > 0 ? r + 1 : 0, column.cells[r]);
  }
  for (const std::string& line : std::span(lines).subspan(with_headings ? 0 : 2)) out << line << '\n';
}

}  // namespace rib
