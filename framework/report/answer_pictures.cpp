#include "report/answer_pictures.hpp"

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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Chart, name, title, subtitle, x, y, categories, legend, curves, marks,
                                   parts, grid, flames)
// NOLINTEND

void attach_pictures(AnswerRecord& answer, std::span<const Chart> charts) {
  if (!charts.empty()) answer.attachments["pictures"] = to_stored(std::vector(charts.begin(), charts.end()));
}

std::vector<Chart> pictures_of(const AnswerRecord& answer) {
  const auto found = answer.attachments.find("pictures");
  if (found == answer.attachments.end()) return {};
  auto charts = from_stored<nlohmann::json>(found->second);
  for (nlohmann::json& chart : charts) chart.emplace("flames", nlohmann::json::array());  // format 2 has none
  return charts.get<std::vector<Chart>>();
}

}  // namespace rib
