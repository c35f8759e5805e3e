#include "study/ab/sheets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "plan/axis.hpp"
#include "plan/command.hpp"
#include "plan/secrets.hpp"
#include "report/experiment_charts.hpp"
#include "report/sheet.hpp"
#include "run/describe.hpp"
#include "stats/flags.hpp"
#include "study/ab/words.hpp"

namespace rib::ab {
namespace {

using Unit = Column::Unit;

Unit unit_of(const Parameter& parameter) {
  return parameter.type == Parameter::Type::size ? Unit::bytes : Unit::none;
}

bool is_in_caveats(const std::string& name) {
  return name == flag::fixed_layout || name == flag::other_parameters;
}

void describe_parameters(Sheet& sheet, const Stage& stage) {
  for (std::size_t i = 0; i < stage.values.size(); ++i) {
    const Parameter& parameter = stage.type->declaration.parameters[i];
    sheet.add(parameter_column("measure", parameter.name, Part::measured, unit_of(parameter)),
              cell_of(parameter, shown_value(stage, i)));
  }
}

/// For people several results share a row, so each has columns of its own.
void describe_result(Sheet& sheet, const Comparisons& answer, const Result& result) {
  const bool for_people = sheet.is_for_people();
  const auto field = [&](const std::string& name, const std::string& label, Unit unit = Unit::none) {
    return Field{for_people ? fmt::format("{} {}", result.side, name) : name, label, unit};
  };
  const Judgement& row = result.judgement;
  const bool is_ok = result.status == status::ok;
  const Field reference{"reference_ns", answer.sides.front().label, Unit::ns};
  if (is_ok || result.side == 1 || !for_people) sheet.add(reference, number_cell(result.reference_ns));
  // Pairing gives the ratio more exactly than either time, so the subject's own time follows from it.
  sheet.add(field("ns", answer.sides[result.side].label, Unit::ns),
            number_cell(result.reference_ns * row.median.value));
  sheet.add(field("ratio", "ratio", Unit::ratio), row.median, "interval");
  // People are shown the mean and the tail where those have surely moved and the median does not tell.
  const auto shown = [&](const Estimate& ratio, std::string_view which) {
    const bool decides = row.moved == which || (row.gate == Gate::failed &&
                                                !(row.median.low > 1 + *answer.question.criteria.fail_above));
    return for_people && !decides ? Estimate() : ratio;
  };
  sheet.add(field("mean_ratio", "of means", Unit::ratio), shown(row.mean, moved::mean), "interval");
  sheet.add(field("tail_ratio", "of tails", Unit::ratio), shown(row.tail, moved::tail), "interval");
  sheet.add(field("verdict", "verdict"), is_ok        ? Cell(std::string(row.verdict))
                                         : for_people ? Cell(result.status)
                                                      : Cell());
  sheet.add(field("moved", ""), text_cell(std::string(row.moved)));
  sheet.add(
      field("gate", "gate"),
      text_cell(std::string(answer.question.criteria.fail_above && result.counts ? name_of(row.gate) : "")));
  sheet.add(field("runs", ""), static_cast<std::int64_t>(result.runs));
  sheet.add(field("status", ""), result.status);
  sheet.add(field("reason", ""), text_cell(result.reason));
  std::vector<std::string> flags = result.flags;
  if (for_people) std::erase_if(flags, is_in_caveats);
  sheet.add(field("flags", "notes"), join(flags, " "));
  if (!answer.commits.empty()) sheet.add(field("commits", ""), answer.commits);
  sheet.add(field("limits", ""), text_cell(join(answer.caveats, " ")));
}

/// The first numeric parameter that is swept; empty if there is none, or the points differ in their workload.
std::optional<std::size_t> swept_number(const std::vector<Subject>& points) {
  const Stage& first = points.front().stage;
  if (std::ranges::any_of(points, [&](const Subject& point) { return point.stage.type != first.type; }))
    return std::nullopt;
  for (std::size_t i = 0; i < first.values.size(); ++i) {
    const auto is_number = [&](const Subject& point) {
      return number_in(cell_of(first.type->declaration.parameters[i], point.stage.values[i])).has_value();
    };
    const auto differs = [&](const Subject& point) { return point.stage.values[i] != first.values[i]; };
    if (std::ranges::all_of(points, is_number) && std::ranges::any_of(points, differs)) return i;
  }
  return std::nullopt;
}

/// The median, unless the mean or the tail decides; and words for that.
std::pair<Estimate, std::string_view> drawn_ratio(const Judgement& row, std::optional<double> fail_above) {
  const double limit = 1 + fail_above.value_or(unknown);
  const bool fails_otherwise = row.gate == Gate::failed && !(row.median.low > limit);
  if (fails_otherwise ? row.mean.low > limit : row.moved == moved::mean) return {row.mean, ", mean"};
  if (fails_otherwise || row.moved == moved::tail) return {row.tail, ", tail"};
  return {row.median, ""};
}

/// As many as can be named along an axis: those that failed the gate, and then those that moved most.
std::vector<std::size_t> points_to_name(const Comparisons& answer) {
  constexpr std::size_t most_named = 24;
  std::vector<std::pair<Gate, double>> worst(answer.sides.front().points.size());
  for (const Comparison& comparison : answer.all) {
    for (const Result& result : comparison.results) {
      const Judgement& row = result.judgement;
      worst[comparison.point] =
          std::max(worst[comparison.point], {row.gate == Gate::failed ? Gate::failed : Gate::passed,
                                             std::fmax(std::abs(std::log(row.deciding().value)), 0)});
    }
  }
  std::vector<std::size_t> points(worst.size());
  std::iota(points.begin(), points.end(), 0);
  std::ranges::stable_sort(points, std::greater(), [&](std::size_t point) { return worst[point]; });
  points.resize(std::min(points.size(), most_named));
  std::ranges::sort(points);
  return points;
}

}  // namespace

Table table_of(const Comparisons& answer, bool for_people) {
  Sheet sheet(for_people);
  const std::vector<Subject>& points = answer.sides.front().points;
  // Those of a command would describe only the first, and the words say how the programs were run.
  const bool has_parameters = !for_people || points.size() > 1 || !is_command(*points.front().stage.type);
  const auto begin_row = [&](const Comparison& comparison, const Side& side) {
    const Stage& stage = side.points[comparison.point].stage;
    const auto is_alike = [&](const Subject& point) { return point.stage.type == stage.type; };
    sheet.begin_row();
    sheet.add(Field{"subject"}, side.typed);
    sheet.add({"name", std::ranges::all_of(side.points, is_alike) ? "" : "workload"}, stage.type->name);
    if (const std::vector<std::string>& files = answer.sides.front().files; !files.empty())
      sheet.add({"reference_file", "file"}, files[comparison.point]);
    sheet.add({"phase", "phase"}, for_people && comparison.phase == "main" ? Cell() : Cell(comparison.phase));
    if (!for_people) sheet.add(Field{"condition"}, std::string(answer.condition_name(comparison.condition)));
    if (has_parameters) describe_parameters(sheet, stage);
  };
  // The parameters of every subject and point stand together.
  for (const Comparison& comparison : answer.all) {
    for (const Side& side : std::span(answer.sides).first(for_people ? 1 : answer.sides.size())) {
      begin_row(comparison, side);
      sheet.discard_row();
    }
  }
  for (const Comparison& comparison : answer.all) {
    if (for_people) {
      begin_row(comparison, answer.sides.front());
      sheet.add({"", "condition"}, std::string(answer.condition_name(comparison.condition)));
    }
    for (const Result& result : comparison.results) {
      if (!for_people) begin_row(comparison, answer.sides[result.side]);
      describe_result(sheet, answer, result);
    }
  }
  for (const std::string& name : for_people ? std::vector<std::string>() : answer.missing) {
    sheet.begin_row();
    sheet.add(Field{"name"}, name);
    describe_result(sheet, answer,
                    {1, std::string(status::skipped), "the reference has it, and another subject does not"});
  }
  const std::size_t parameters = has_parameters ? points.front().stage.values.size() : 0;
  return std::move(sheet).finish({title_of(answer)}, 1 + parameters);
}

std::vector<std::string> notes_on_flags(const Comparisons& answer) {
  FlagNotes notes;
  for (const Comparison& comparison : answer.all) {
    for (const Result& result : comparison.results) {
      std::vector<std::string> flags = result.flags;
      std::erase_if(flags, is_in_caveats);
      notes.add({}, flags);
    }
  }
  return notes.lines();
}

Chart chart_of(const Comparisons& answer, const MachineRecord& machine) {
  const Side& reference = answer.sides.front();
  const std::vector<Parameter>& parameters = reference.points.front().stage.type->declaration.parameters;
  const std::optional<std::size_t> along = swept_number(reference.points);
  Chart chart{.name = "ab " + title_of(answer),
              .title = title_of(answer),
              .subtitle = fmt::format("{}; below the line, a subject is faster than {}", machine.cpu_model,
                                      reference.label),
              .y = {"time over that of " + reference.label, Unit::ratio},
              .limit = 1 + answer.question.criteria.fail_above.value_or(unknown)};
  const std::vector<std::size_t> named = points_to_name(answer);
  if (along) {
    chart.x = {parameters[*along].name, unit_of(parameters[*along])};
    if (chart.x.unit == Unit::bytes) chart.marks = cache_marks(machine);
  } else {
    for (const std::size_t index : named) {
      const Subject& point = reference.points[index];
      chart.categories.emplace_back(point.distinction.empty() ? point.name : trim(point.distinction));
    }
    if (named.size() < reference.points.size())
      chart.subtitle += fmt::format("; the {} of {} that moved most", named.size(), reference.points.size());
  }
  for (std::size_t side = 1; side < answer.sides.size(); ++side) {
    const auto first_curve = std::ssize(chart.curves);
    for (const Comparison& comparison : answer.all) {
      const auto [ratio, which] =
          drawn_ratio(comparison.results[side - 1].judgement, answer.question.criteria.fail_above);
      const auto place = std::ranges::find(named, comparison.point);
      if (!ratio.known() || (!along && place == named.end())) continue;
      const Stage& stage = reference.points[comparison.point].stage;
      std::string name =
          fmt::format("{}{}{}{}", answer.sides.size() > 2 ? answer.sides[side].label + ", " : "",
                      answer.condition_name(comparison.condition),
                      comparison.phase == "main" ? "" : ", " + comparison.phase, which);
      for (std::size_t i = 0; along && i < parameters.size(); ++i) {
        const std::string text =
            fmt::format(" {}={}", parameters[i].name, format_value(parameters[i], shown_value(stage, i)));
        if (i != *along && reference.points[comparison.point].distinction.find(text) != std::string::npos)
          name += text;
      }
      auto curve = std::ranges::find(chart.curves.begin() + first_curve, chart.curves.end(), name,
                                     &Chart::Curve::name);
      if (curve == chart.curves.end()) curve = chart.curves.insert(curve, {name});
      curve->dots.push_back({along ? *number_in(cell_of(parameters[*along], stage.values[*along]))
                                   : static_cast<double>(place - named.begin()),
                             ratio});
    }
  }
  return chart;
}

}  // namespace rib::ab
