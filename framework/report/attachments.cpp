#include "report/attachments.hpp"

#include "stats/json.hpp"
#include "store/enum_names.hpp"

namespace rib {

// NOLINTBEGIN: the library's macros
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Estimate, value, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chart::Axis, label, unit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chart::Dot, x, y, idle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chart::Curve, name, dots)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chart::Mark, x, label)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chart::Part, name, length)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chart::Flame, name, depth, begin, length)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chart::GridRow, name, values)
// With defaults, so that a picture that was stored without a key still opens.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Chart, name, title, subtitle, x, y, categories, legend,
                                                curves, marks, parts, grid, flames, limit)
// NOLINTEND

void attach_pictures(AnswerRecord& answer, std::span<const Chart> charts) {
  if (!charts.empty()) answer.attachments["pictures"] = to_stored(std::vector(charts.begin(), charts.end()));
}

std::vector<Chart> pictures_of(const AnswerRecord& answer) {
  const auto found = answer.attachments.find("pictures");
  if (found == answer.attachments.end()) return {};
  return from_stored<std::vector<Chart>>(found->second);
}

// The cells are kept as text, which only a unit aligns as numbers.
void attach_readable(AnswerRecord& answer, const Table& table) {
  std::vector<std::vector<std::string>> lines(table.rows.size() + 1);
  std::vector<bool> numeric;
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    numeric.push_back(is_numeric(table.columns[c], table.rows, c));
    lines.front().push_back(table.columns[c].name);
    for (std::size_t r = 0; r < table.rows.size(); ++r)
      lines[r + 1].push_back(format_cell(table.rows[r][c], table.columns[c].unit));
  }
  answer.attachments["table"] =
      to_stored(nlohmann::json{{"caption", table.caption}, {"numeric", numeric}, {"lines", lines}});
}

std::optional<Table> readable_of(const AnswerRecord& answer) {
  const auto found = answer.attachments.find("table");
  if (found == answer.attachments.end()) return std::nullopt;
  const auto stored = from_stored<nlohmann::json>(found->second);
  const auto lines = stored.at("lines").get<std::vector<std::vector<std::string>>>();
  Table table{.caption = stored.at("caption")};
  for (const bool numeric : stored.at("numeric"))
    table.columns.push_back(
        {lines.at(0).at(table.columns.size()), numeric ? Column::Unit::ratio : Column::Unit::none});
  for (const std::vector<std::string>& line : std::span(lines).subspan(1))
    table.rows.emplace_back(line.begin(), line.end());
  return table;
}

}  // namespace rib
