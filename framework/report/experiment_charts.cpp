#include "report/experiment_charts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "report/distinction.hpp"
#include "report/parameter_words.hpp"
#include "stats/counts.hpp"

namespace rib {
namespace {

using Unit = Column::Unit;
using Indices = std::vector<std::size_t>;

constexpr std::size_t most_curves = 8;

/// Finds each value's place in the order of first appearance.
template <class Key>
std::size_t place_of(std::map<Key, std::size_t>& places, const Key& key) {
  return places.try_emplace(key, places.size()).first->second;
}

class ChartMaker {
 public:
  /// Draws `figure`, or else the experiment's main result.
  explicit ChartMaker(const ExperimentSummary& summary, const std::string& figure = "")
      : summary_(summary), experiment_(summary.experiment), figure_(figure), y_(figure) {
    if (y_.empty()) choose_y();
    choose_parameters();
  }

  [[nodiscard]] const std::string& y() const { return y_; }

  [[nodiscard]] std::vector<Chart> make() const {
    using ChartKey = std::tuple<std::string, Row, std::size_t>;
    std::vector<Chart> charts;
    std::map<ChartKey, std::size_t> chart_places;
    std::map<Row, std::size_t> curve_places;
    std::map<Cell, std::size_t> category_places;
    std::map<std::size_t, std::map<std::size_t, Chart::Curve>> curves;
    std::vector<std::string> categories;
    for (const PointSummary& row : summary_.rows) {
      if (!y_of(row).known()) continue;
      const std::size_t curve = place_of(curve_places, values_of(row, series_));
      const std::size_t chart =
          place_of(chart_places, ChartKey(row.phase, values_of(row, facets_), curve / most_curves));
      if (chart >= most_charts) continue;
      if (chart == charts.size()) charts.push_back(empty_chart(row));
      const Cell x = x_ ? row.parameters[*x_] : Cell();
      double position = number_in(x).value_or(0);
      if (!x_is_numeric_) {
        position = static_cast<double>(place_of(category_places, x));
        if (categories.size() < category_places.size())
          categories.push_back(x_ ? value_text(row, *x_) : experiment_.name);
      }
      Chart::Curve& line = curves[chart][curve];
      line.name = curve_name(row);
      line.dots.push_back({position, y_of(row), y_ == "slowdown" ? row.idle_slowdown.value : unknown});
    }
    for (std::size_t i = 0; i < charts.size(); ++i) {
      charts[i].categories = categories;
      for (auto& [place, curve] : curves[i]) charts[i].curves.push_back(std::move(curve));
    }
    return charts;
  }

 private:
  [[nodiscard]] std::optional<std::size_t> chosen(const std::string& key) const {
    const auto name = experiment_.plot.find(key);
    if (name == experiment_.plot.end()) return std::nullopt;
    return std::ranges::find(experiment_.parameters, name->second, &Column::name) -
           experiment_.parameters.begin();
  }

  [[nodiscard]] bool is_numeric(std::size_t parameter) const {
    return std::ranges::all_of(summary_.rows, [&](const PointSummary& row) {
      return row.runs.empty() || number_in(row.parameters[parameter]).has_value();
    });
  }

  void choose_y() {
    const auto any_row = [&](auto test) { return std::ranges::any_of(summary_.rows, test); };
    y_ = experiment_.plot.contains("y")                                          ? experiment_.plot.at("y")
         : any_row([](const PointSummary& row) { return row.slowdown.known(); }) ? "slowdown"
         : summary_.has_operations()                                             ? "ns_per_op"
                                                                                 : "ns";
  }

  void choose_parameters() {
    // Along x: a number, best an amount of interference; then the longest sweep; then the later, so that it
    // is `accessed` rather than the `allocated` that follows it.
    const auto merit = [&](std::size_t parameter) {
      const std::size_t values = combinations(summary_, {parameter});
      const bool interferes = experiment_.parameters[parameter].part == Part::interferer;
      return std::tuple(is_numeric(parameter) && values > 1, interferes && values > 2, values, parameter);
    };
    x_ = chosen("x");
    for (std::size_t i = 0; i < experiment_.parameters.size() && !chosen("x"); ++i) {
      if (combinations(summary_, {i}) > 1 && (!x_ || merit(i) > merit(*x_))) x_ = i;
    }
    if (!x_) return;
    x_is_numeric_ = is_numeric(*x_);

    Indices preferred = {*x_};
    if (chosen("series")) preferred.push_back(*chosen("series"));
    facets_ = distinguishing_parameters(summary_, preferred);
    std::erase(facets_, *x_);
    if (facets_.empty()) return;
    if (!chosen("series") && combinations(summary_, facets_) <= most_curves) {
      series_ = std::exchange(facets_, {});
      return;
    }
    const auto longest =
        std::ranges::max_element(facets_, {}, [&](std::size_t i) { return combinations(summary_, {i}); });
    series_ = {chosen("series").value_or(*longest)};
    std::erase(facets_, series_.front());
  }

  [[nodiscard]] Estimate y_of(const PointSummary& row) const {
    if (y_ == "slowdown") return row.slowdown;
    if (y_ == "ns") return row.ns;
    if (y_ == "ns_per_op") return row.ns_per_op;
    return row.figures.at(
        static_cast<std::size_t>(std::ranges::find(experiment_.figures, y_) - experiment_.figures.begin()));
  }

  [[nodiscard]] std::string value_text(const PointSummary& row, std::size_t parameter) const {
    return format_cell(row.parameters[parameter], experiment_.parameters[parameter].unit);
  }

  [[nodiscard]] std::string curve_name(const PointSummary& row) const {
    std::vector<std::string> parts;
    for (const std::size_t parameter : series_) parts.push_back(value_text(row, parameter));
    std::erase(parts, "");
    return join(parts, ", ");
  }

  [[nodiscard]] Chart empty_chart(const PointSummary& row) const {
    const std::string phase = row.named_phase();
    std::vector<std::string> details = {phase.empty() ? "" : "phase " + phase,
                                        values_in_words(summary_, row, facets_)};
    std::erase(details, "");
    Chart chart{
        .name = experiment_.name + " " + phase + " " + figure_,
        .title =
            details.empty() ? experiment_.name : fmt::format("{}: {}", experiment_.name, join(details, ", ")),
        .subtitle = fmt::format("{} ({}), variant {}. {}", experiment_.machine.name,
                                experiment_.machine.cpu_model, experiment_.variant,
                                y_of(row).has_interval() ? "Bars are 95% intervals." : "No intervals."),
        .y = y_ == "slowdown"    ? Chart::Axis{"slowdown (time over baseline)", Unit::ratio}
             : y_ == "ns"        ? Chart::Axis{"time", Unit::ns}
             : y_ == "ns_per_op" ? Chart::Axis{"time for one operation", Unit::ns}
                                 : Chart::Axis{y_}};
    for (const std::size_t facet : facets_) {
      chart.name += fmt::format(" {} {}", experiment_.parameters[facet].key,
                                replace_all(value_text(row, facet), " ", ""));
    }
    std::vector<std::string> legend;
    legend.reserve(series_.size());
    for (const std::size_t parameter : series_) legend.push_back(words_for(summary_, parameter));
    chart.legend = join(legend, ", ");
    if (x_) chart.x = {words_for(summary_, *x_), experiment_.parameters[*x_].unit};
    if (chart.x.unit == Unit::bytes && x_is_numeric_ && !experiment_.plot.contains("no_cache_marks"))
      chart.marks = cache_marks(experiment_.machine);
    return chart;
  }

  const ExperimentSummary& summary_;
  const ExperimentRecord& experiment_;
  std::string figure_;
  std::string y_;
  std::optional<std::size_t> x_;
  bool x_is_numeric_ = false;
  Indices series_;
  Indices facets_;
};

}  // namespace

std::vector<Chart::Mark> cache_marks(const MachineRecord& machine) {
  std::vector<Chart::Mark> marks;
  for (const MachineRecord::Cache& cache : machine.caches) {
    const auto same_size = std::ranges::find(marks, static_cast<double>(cache.bytes), &Chart::Mark::x);
    if (same_size == marks.end()) {
      marks.push_back({static_cast<double>(cache.bytes), cache.name});
    } else {
      same_size->label += ", " + cache.name;
    }
  }
  return marks;
}

std::vector<Chart> experiment_charts(const ExperimentSummary& summary) {
  const ChartMaker main(summary);
  std::vector<Chart> charts = main.make();
  const bool has_operations = summary.has_operations();
  std::vector<std::string> figures;
  figures.reserve(summary.experiment.figures.size());
  for (const CounterRecord& counter : summary.experiment.counters) figures.push_back(counter.name);
  std::ranges::copy(count_figures(summary.experiment), std::back_inserter(figures));
  for (const CounterRecord& counter : summary.experiment.counters) {
    std::erase(figures, counter.name + "_baseline");
    if (!has_operations) std::erase(figures, counter.name + "_per_op");
  }
  std::erase(figures, main.y());
  for (const std::string& figure : figures)
    std::ranges::move(ChartMaker(summary, figure).make(), std::back_inserter(charts));
  charts.resize(std::min(charts.size(), most_charts));
  return charts;
}

}  // namespace rib
