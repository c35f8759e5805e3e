#include "study/explain/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/sheet.hpp"

namespace rib::explain {
namespace {

using Unit = Column::Unit;

class Rows {
 public:
  Rows(Sheet& sheet, const Explanation& explanation) : sheet_(sheet), explanation_(explanation) {}

  void add(const std::string& kind, const Place& place, double share) {
    const bool for_people = sheet_.is_for_people();
    const Extent& extent = place.extent;
    const auto count = [&](std::uint64_t number) {
      return extent.lines > 0 ? Cell(static_cast<std::int64_t>(number)) : Cell();
    };
    sheet_.begin_row();
    sheet_.add({"kind", "kind"}, kind);
    sheet_.add({"name", "name"}, for_people ? short_name(place.name) : place.name);
    sheet_.add({"extra_ns", "extra", Unit::ns}, place.extra_ns);
    sheet_.add({"share", "share"}, for_people && std::isfinite(share) ? fmt::format("{:3.0f}%", 100 * share)
                                                                      : number_cell(share));
    sheet_.add({"lines", "lines"}, count(extent.lines));
    sheet_.add({"pages", "pages"}, count(extent.pages));
    sheet_.add(Field{"used_bytes"}, count(extent.used_bytes));
    sheet_.add(Field{"fetched_bytes"}, count(extent.fetched_bytes()));
    sheet_.add({"", "used"}, extent.lines > 0
                                 ? fmt::format("{:3}%", 100 * extent.used_bytes / extent.fetched_bytes())
                                 : Cell());
    sheet_.add(Field{"library"}, text_cell(place.library));
    sheet_.add(Field{"source"}, text_cell(place.source));
    sheet_.add({"", "where"},
               text_cell(place.source.empty() ? place.library
                                              : std::filesystem::path(place.source).filename().native()));
    sheet_.add(Field{"explained"}, explanation_.title);
    sheet_.add(Field{"after"}, explanation_.after);
    sheet_.add(Field{"warm_ns"}, number_cell(explanation_.causes.warm_ns));
    sheet_.add(Field{"slowdown"}, explanation_.slowdown);
    sheet_.add(Field{"coverage"},
               number_cell(explanation_.facts.coverage >= 0 ? explanation_.facts.coverage : unknown));
    sheet_.add(Field{"flags"}, text_cell(join(explanation_.flags, " ")));
  }

 private:
  Sheet& sheet_;
  const Explanation& explanation_;
};

void add_explanation(Sheet& sheet, const Explanation& explanation) {
  const Causes& causes = explanation.causes;
  const Extent& code = explanation.places.all_code;
  const Extent& data = explanation.places.all_data;
  const Extent both{code.lines + data.lines, code.pages + data.pages, code.used_bytes + data.used_bytes};
  const bool is_slower = causes.finding == Causes::Finding::slower;
  Rows rows(sheet, explanation);
  rows.add("total", {.name = "total", .extent = both, .extra_ns = causes.total_ns}, is_slower ? 1 : unknown);
  if (!explanation.has_causes()) return;
  for (std::size_t i = 0; i < cause_names.size(); ++i) {
    const auto cause = static_cast<Cause>(i);
    rows.add("cause",
             {.name = std::string(cause_names[i]),
              .extent = cause == Cause::code   ? code
                        : cause == Cause::data ? data
                                               : Extent(),
              .extra_ns = causes.extra_ns[i]},
             causes.extra_ns[i].known() ? causes.shares[i] : unknown);
  }
  const auto add_places = [&](const std::string& kind, const std::vector<Place>& places, std::size_t most) {
    for (const Place& place : ranked(places, sheet.is_for_people() ? most : 4 * most))
      rows.add(kind, place,
               place.extra_ns.known() ? std::clamp(place.extra_ns.value / causes.total_ns.value, 0.0, 1.0)
                                      : unknown);
  };
  add_places("function", explanation.places.functions, 5);
  add_places("data", explanation.places.data, 3);
}

}  // namespace

Table table_of(std::span<const Explanation> explanations, bool for_people) {
  Sheet sheet(for_people);
  Rows(sheet, Explanation()).add("", {}, unknown);
  sheet.discard_row();
  for (const Explanation& explanation : explanations) {
    if (explanation.obstacle.empty()) add_explanation(sheet, explanation);
  }
  return std::move(sheet).finish();
}

std::vector<Place> ranked(std::vector<Place> places, std::size_t most) {
  std::vector<Place*> order;
  order.reserve(places.size());
  for (Place& place : places) order.push_back(&place);
  rank(order);
  std::vector<Place> best;
  for (Place* const place : std::span(order).first(std::min(most, order.size())))
    best.push_back(std::move(*place));
  return best;
}

std::string short_name(const std::string& name) {
  constexpr std::size_t most_bytes = 40;
  std::string text = one_line(replace_all(name, "(anonymous namespace)::", ""));
  text.erase(std::min(text.find('(', 1), text.size()));
  if (text.size() <= most_bytes) return text;
  std::size_t end = most_bytes - 3;
  while ((text[end] & 0xc0) == 0x80) --end;  // whole characters
  return text.substr(0, end) + "...";
}

std::vector<Chart> charts_of(const Explanation& explanation, const MachineRecord& machine) {
  const Causes& causes = explanation.causes;
  if (!explanation.has_causes()) return {};
  const double extra_ns = causes.total_ns.value;
  Chart chart{.name = "explain " + explanation.title,
              .title = fmt::format("Why {} is slower {}", explanation.title, explanation.after),
              .subtitle = fmt::format("From {} to {}; {}", format_ns(causes.warm_ns),
                                      format_ns(causes.warm_ns + extra_ns), machine.cpu_model),
              .x = {"time of one call", Unit::ns},
              .parts = {{"warm", causes.warm_ns}}};
  for (std::size_t i = 0; i < cause_names.size(); ++i) {
    const std::string share =
        causes.extra_ns[i].known() ? fmt::format("{:.0f}%", 100 * causes.shares[i]) : "not measured";
    chart.parts.push_back({fmt::format("{} {}", cause_names[i], share), causes.shares[i] * extra_ns});
  }
  return {chart};
}

}  // namespace rib::explain
