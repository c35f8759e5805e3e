#include "report/html.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "report/gnuplot.hpp"

namespace rib {
namespace {

/// As an image and not inline, so that nothing in it can act on the page.
std::string html_picture(std::string_view svg, std::string_view description) {
  std::string address = "data:image/svg+xml,";
  for (const char letter : svg) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain =
        byte >= ' ' && byte < 0x7f && std::string_view("%#\"&<>").find(letter) == std::string_view::npos;
    address += plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return fmt::format("<figure class=\"scroll\"><img alt=\"{}\" src=\"{}\"></figure>\n",
                     escape_html(description), address);
}

std::string describe_build(const BuildRecord& build) {
  // RIB's own headers are in a cache folder, whose name says nothing.
  std::vector<std::string> words = build.command;
  const auto last =
      std::ranges::find_if(words, [](const std::string& word) { return word.ends_with("/rib/google"); });
  if (last != words.end() && last - words.begin() >= 3) words.erase(last - 3, last + 1);
  std::erase_if(words, [&](const std::string& word) { return build.built_from.contains(word); });
  return fmt::format("{}{}: {}{}", build.name,
                     build.commit.empty() ? "" : ", in a tree at commit " + build.commit,
                     build.compiler.empty() ? "unknown compiler" : build.compiler,
                     words.empty() ? "" : "; " + join(words, " "));
}

}  // namespace

std::string escape_html(std::string_view text) {
  return replace_all(replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;"),
                     "\"", "&quot;");
}

std::string html_element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>\n", tag, escape_html(text));
}

std::string html_list(std::span<const std::string> items) {
  std::string html;
  for (const std::string& item : items) html += html_element("li", item);
  return items.empty() ? "" : "<ul>\n" + html + "</ul>\n";
}

std::string html_table(const Table& table) {
  std::vector<std::string_view> classes;
  std::string html = R"(<div class="scroll"><table><thead><tr>)";
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    classes.emplace_back(is_numeric(table.columns[c], table.rows, c) ? R"( class="number")" : "");
    html += fmt::format("<th{}>{}</th>", classes[c],
                        replace_all(escape_html(table.columns[c].name), ".", ".<wbr>"));
  }
  html += "</tr></thead><tbody>\n";
  for (const Row& row : table.rows) {
    html += "<tr>";
    for (std::size_t c = 0; c < row.size(); ++c) {
      constexpr std::size_t longest_unbroken = 36;
      const std::string text = format_cell(row[c], table.columns[c].unit);
      html += fmt::format("<td{}>{}</td>", text.size() > longest_unbroken ? R"( class="long")" : classes[c],
                          escape_html(text));
    }
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string html_folded(std::string_view label, std::string_view html) {
  return fmt::format("<details>{}{}</details>\n", html_element("summary", label), html);
}

std::string html_folded_table(Table table, std::string_view command) {
  const std::size_t rows = table.rows.size();
  table.rows.resize(std::min(rows, most_page_rows));
  return html_folded(rows > most_page_rows ? fmt::format("Table: the first {} of {} rows; {} has all",
                                                         most_page_rows, rows, command)
                                           : "Table: " + counted(rows, "row"),
                     html_table(table));
}

std::string html_entry(std::string_view term, std::string_view html) {
  return html.empty() ? "" : fmt::format("<dt>{}</dt><dd>{}</dd>\n", term, html);
}

std::string html_builds(std::span<const BuildRecord> builds) {
  std::vector<std::string> lines;
  for (const BuildRecord& build : builds) {
    const std::string line = describe_build(build);
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
  return lines.empty() ? "" : "<div class=\"builds\">" + html_list(lines) + "</div>\n";
}

std::string Painter::html(std::vector<Chart> charts) {
  constexpr std::size_t most_open = 3;
  std::erase_if(charts, [](const Chart& chart) {
    return chart.curves.size() == 1 && chart.curves.front().dots.size() == 1;
  });
  std::string open;
  std::string rest;
  try {
    for (std::size_t i = 0; i < charts.size() && obstacle_.empty(); ++i)
      (i < most_open ? open : rest) += html_picture(chart_svg(charts[i]), charts[i].title);
  } catch (const std::runtime_error& error) {
    obstacle_ = error.what();
  }
  if (!obstacle_.empty() && !charts.empty()) return html_element("p", "No pictures: " + obstacle_);
  return rest.empty() ? open : open + html_folded(counted(charts.size() - most_open, "more picture"), rest);
}

}  // namespace rib
