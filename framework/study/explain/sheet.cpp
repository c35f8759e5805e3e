#include "study/explain/sheet.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "base/units.hpp"
#include "report/sheet.hpp"
#include "report/short_names.hpp"

namespace rib::explain {
namespace {

using Unit = Column::Unit;

class Rows {
 public:
  Rows(Sheet& sheet, const Explanation& explanation) : sheet_(sheet), explanation_(explanation) {}

  /// `function` adds what only such a row has.
  void add(const std::string& kind, const Place& place, double share,
           const Losses::Function* function = nullptr) {
    const bool for_people = sheet_.is_for_people();
    const Extent& extent = place.extent;
    const auto count = [&](std::uint64_t number) {
      return extent.lines > 0 ? Cell(static_cast<std::int64_t>(number)) : Cell();
    };
    sheet_.begin_row();
    sheet_.add({"kind", "kind"}, kind);
    sheet_.add({"name", "name"}, !for_people           ? place.name
                                 : function != nullptr ? short_function_name(place.name)
                                                       : short_name(place.name));
    sheet_.add({"extra_ns", "extra", Unit::ns}, place.extra_ns, "interval");
    const Estimate inclusive_ns = function != nullptr ? function->inclusive_ns : Estimate();
    const auto percent = [](double part) {
      return std::isfinite(part) ? fmt::format("{:3.0f}%", 100 * part) : Cell();
    };
    sheet_.add({"share", "share"}, for_people ? percent(share) : number_cell(share));
    sheet_.add({"", "inclusive"},
               percent(std::min(inclusive_ns.value / explanation_.causes.total_ns.value, 1.0)));
    sheet_.add({"lines", "lines"}, count(extent.lines));
    sheet_.add(Field{"pages"}, count(extent.pages));
    sheet_.add(Field{"used_bytes"}, count(extent.used_bytes));
    sheet_.add(Field{"fetched_bytes"}, count(extent.fetched_bytes()));
    sheet_.add(Field{"library"}, text_cell(place.library));
    sheet_.add(Field{"source"}, text_cell(place.source));
    sheet_.add(
        {"", "where"},
        text_cell(shortened(
            place.source.empty() ? place.library : std::filesystem::path(place.source).filename().native(),
            20)));
    sheet_.add(Field{"explained"}, explanation_.title);
    sheet_.add(Field{"after"}, explanation_.after);
    sheet_.add(Field{"warm_ns"}, number_cell(explanation_.causes.warm_ns));
    sheet_.add(Field{"slowdown"}, explanation_.slowdown);
    sheet_.add(Field{"coverage"},
               number_cell(explanation_.facts.coverage >= 0 ? explanation_.facts.coverage : unknown));
    sheet_.add(Field{"flags"}, text_cell(join(explanation_.flags, " ")));
    sheet_.add(Field{"inclusive_ns", "", Unit::ns}, inclusive_ns);
    sheet_.add(Field{"kernel_ns"}, number_cell(function != nullptr ? function->kernel_ns : unknown));
    sheet_.add(Field{"branches"}, extent.branches > 0 ? count(extent.branches) : Cell());
  }

 private:
  Sheet& sheet_;
  const Explanation& explanation_;
};

/// Until they hold most of the extra time and the next is small. Where the loss is spread thinly, the paths
/// say more.
std::size_t shown_functions(std::span<const Losses::Function> ranked, double total_ns) {
  constexpr std::size_t most = 10;
  double share = 0;
  for (std::size_t count = 0; count < ranked.size(); ++count) {
    const double next = ranked[count].place.extra_ns.value / total_ns;
    if (count == most || next < 0.01 || (share >= 0.85 && next < 0.05)) return count;
    share += next;
  }
  return ranked.size();
}

void add_explanation(Sheet& sheet, const Explanation& explanation) {
  const Causes& causes = explanation.causes;
  const Extent& code = explanation.places.all_code;
  const Extent& data = explanation.places.all_data;
  const Extent both{code.lines + data.lines, code.pages + data.pages, code.used_bytes + data.used_bytes};
  Rows rows(sheet, explanation);
  rows.add("total", {.name = "total", .extent = both, .extra_ns = causes.total_ns},
           explanation.is_slower() ? 1 : unknown);
  for (std::size_t i = 0; i < cause_names.size() && explanation.has_causes(); ++i) {
    const auto cause = static_cast<Cause>(i);
    rows.add("cause",
             {.name = std::string(cause_names[i]),
              .extent = cause == Cause::code   ? code
                        : cause == Cause::data ? data
                                               : Extent(),
              .extra_ns = causes.extra_ns[i]},
             causes.extra_ns[i].known() ? causes.shares[i] : unknown);
  }
  const auto share_of = [&](const Place& place) {
    return place.extra_ns.known() ? std::clamp(place.extra_ns.value / causes.total_ns.value, 0.0, 1.0)
                                  : unknown;
  };
  const bool for_people = sheet.is_for_people();
  const std::span functions(explanation.losses.functions);
  for (const Losses::Function& function :
       functions.first(for_people ? shown_functions(functions, causes.total_ns.value) : functions.size()))
    rows.add("function", function.place, share_of(function.place), &function);
  for (const Losses::Path& path : explanation.losses.paths) {
    Place place = path.place;
    place.name = join(path.calls, " > ");
    if (!for_people) rows.add("path", place, share_of(place));
  }
  if (!explanation.has_causes()) return;
  for (const Place& place : ranked(explanation.places.data, for_people ? 3 : 12))
    rows.add("data", place, share_of(place));
}

Chart bar_of(const Explanation& explanation) {
  const Causes& causes = explanation.causes;
  Chart chart{.name = "explain " + explanation.title,
              .title = fmt::format("Why {} is slower {}", explanation.title, explanation.after),
              .x = {"time of one call", Unit::ns},
              .parts = {{"warm", causes.warm_ns}}};
  const auto add = [&](std::string_view name, double share) {
    chart.parts.push_back({fmt::format("{} {:.0f}%", name, 100 * share), share * causes.total_ns.value});
  };
  const std::vector<Cause> named = causes.shown();
  for (std::size_t i = 0; i < static_cast<std::size_t>(Cause::other); ++i)
    add(cause_names[i], std::ranges::count(named, static_cast<Cause>(i)) > 0 ? causes.shares[i] : 0);
  add("not told apart", causes.not_told_apart());
  return chart;
}

Chart flames_of(const Explanation& explanation) {
  constexpr std::size_t deepest = 48;
  Chart chart{.name = "flames " + explanation.title,
              .title = fmt::format("Where {} loses time {}", explanation.title, explanation.after),
              .x = {"extra time of each function, which stands on its caller", Unit::ns}};
  for (const Losses::Box& box : explanation.losses.boxes) {
    if (box.depth >= deepest || box.inclusive_ns < explanation.causes.total_ns.value / 500) continue;
    chart.flames.push_back({box.name == Losses::kernel_name ? box.name : short_function_name(box.name),
                            box.depth, box.begin_ns, box.inclusive_ns});
  }
  return chart;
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

std::vector<Chart> charts_of(const Explanation& explanation, const MachineRecord& machine) {
  std::vector<Chart> charts;
  if (explanation.has_causes()) charts.push_back(bar_of(explanation));
  if (!explanation.losses.boxes.empty()) charts.push_back(flames_of(explanation));
  const Causes& causes = explanation.causes;
  for (Chart& chart : charts) {
    chart.subtitle = fmt::format("From {} to {}; {}", format_ns(causes.warm_ns),
                                 format_ns(causes.warm_ns + causes.total_ns.value), machine.cpu_model);
  }
  return charts;
}

}  // namespace rib::explain
