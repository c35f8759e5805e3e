#include <fmt/core.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <set>
#include <sstream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/degree.hpp"
#include "model/resource_model.hpp"
#include "report/experiment_charts.hpp"
#include "report/point_columns.hpp"
#include "report/summary_table.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;
using Unit = Column::Unit;

/// Rows of one experiment that differ only in the degree.
struct Family {
  const ExperimentRecord* experiment = nullptr;
  std::size_t degree_column = 0;
  std::string name;
  std::map<double, const PointSummary*> rows;
};

double number_of(const Cell& cell) {
  if (const auto* whole = std::get_if<std::int64_t>(&cell)) return static_cast<double>(*whole);
  const auto* const number = std::get_if<double>(&cell);
  return number != nullptr ? *number : unknown;
}

/// The parameter that was asked for; else the one with the most values, an interferer's before the
/// workload's.
std::optional<std::size_t> degree_column(const ExperimentSummary& summary,
                                         const std::optional<std::string>& asked) {
  std::optional<std::size_t> best;
  std::pair<bool, std::size_t> best_merit;
  for (std::size_t c = 0; c < summary.experiment.parameters.size(); ++c) {
    const std::string& name = summary.experiment.parameters[c].name;
    std::set<double> values;
    for (const PointSummary& row : summary.rows) {
      if (std::isfinite(number_of(row.parameters[c]))) values.insert(number_of(row.parameters[c]));
    }
    const std::pair merit(name.starts_with("interfere"), values.size());
    const bool eligible = asked ? name == name_key(*asked) : !name.starts_with("baseline.");
    if (!eligible || values.size() < 2 || merit < best_merit) continue;
    best = c;
    best_merit = merit;
  }
  return best;
}

std::vector<Family> families_of(const ExperimentSummary& summary, std::size_t column,
                                const std::string& name) {
  std::vector<std::size_t> others = distinguishing_parameters(summary, {column});
  std::erase(others, column);
  std::map<std::vector<Cell>, Family> families;
  for (const PointSummary& row : summary.rows) {
    const double degree = number_of(row.parameters[column]);
    if (row.status != status::ok || !row.ns.known() || !std::isfinite(degree)) continue;
    std::vector<Cell> key;
    key.reserve(others.size() + 1);
    for (const std::size_t c : others) key.push_back(row.parameters[c]);
    key.emplace_back(row.phase);
    std::vector<std::string> parts = {name, describe_values(summary.experiment, row, others),
                                      row.phase == "main" ? "" : row.phase};
    std::erase(parts, "");
    families.try_emplace(key, Family{&summary.experiment, column, join(parts, ", ")})
        .first->second.rows[degree] = &row;
  }
  std::vector<Family> result;
  for (auto& [key, family] : families) {
    if (family.rows.size() > 1) result.push_back(std::move(family));
  }
  return result;
}

std::vector<Family> all_families(const std::vector<ExperimentSummary>& summaries,
                                 const Arguments& arguments) {
  const std::optional<std::string> asked = arguments.text("degree");
  std::vector<Family> families;
  std::vector<std::string> left_out;
  for (const ExperimentSummary& summary : summaries) {
    const auto is_namesake = [&](const ExperimentSummary& other) {
      return other.experiment.name == summary.experiment.name;
    };
    const std::string name = std::ranges::count_if(summaries, is_namesake) > 1 ? title_of(summary.experiment)
                                                                               : summary.experiment.name;
    const std::size_t before = families.size();
    if (const auto column = degree_column(summary, asked))
      std::ranges::move(families_of(summary, *column, name), std::back_inserter(families));
    if (families.size() == before) left_out.push_back(name);
  }
  const std::string wanted = asked ? "'" + one_line(*asked) + "'" : "a size or count";
  if (families.empty()) {
    throw InputError(
        fmt::format("no experiment in {} has results for two values of {}; a model needs a sweep, such as of "
                    "interfere1.accessed",
                    arguments.operands()[0], wanted));
  }
  for (const std::string& name : left_out)
    fmt::print(stderr, "rib: warning: {} gives no model, since it does not vary {}\n", one_line(name),
               wanted);
  // Rounded sizes may read alike, and a name must pick one model.
  std::map<std::string, int> uses;
  for (Family& family : families) {
    if (const int use = ++uses[name_key(family.name)]; use > 1) family.name += fmt::format(" #{}", use);
  }
  return families;
}

ResourceModel model_of(const Family& family, bool per_operation) {
  std::vector<ResourceModel::Point> points;
  for (const auto& [degree, row] : family.rows) {
    points.push_back({degree, per_operation ? row->ns_per_op : row->ns});
    if (points.back().ns.known()) continue;
    throw InputError(fmt::format("--per-op: {} did no operation at {}", one_line(family.name), degree));
  }
  return ResourceModel(points);
}

std::vector<Cell> shared_parameters(const Family& family) {
  std::vector<Cell> cells = family.rows.begin()->second->parameters;
  for (const auto& [degree, row] : family.rows) {
    for (std::size_t c = 0; c < cells.size(); ++c) {
      if (row->parameters[c] != cells[c]) cells[c] = {};
    }
  }
  return cells;
}

/// What a model says at one degree.
struct Answer {
  double degree = 0;
  Estimate ns;
  std::string basis;
  std::string flags;
};

std::vector<Answer> answers_of(const Family& family, const ResourceModel& model,
                               std::vector<double> degrees) {
  if (degrees.empty()) {
    for (const auto& [degree, row] : family.rows) degrees.push_back(degree);
  }
  std::vector<Answer> answers;
  for (const double degree : degrees) {
    const auto measured = family.rows.find(degree);
    if (measured != family.rows.end()) {
      answers.push_back({degree, model.at(degree), "measured", join(measured->second->flags, " ")});
    } else {
      answers.push_back({degree, model.at(degree), model.covers(degree) ? "interpolated" : "extrapolated"});
    }
  }
  return answers;
}

Table readable_model(const Family& family, const ResourceModel& model, const std::vector<Answer>& answers,
                     const std::string& per) {
  const Column& degree = family.experiment->parameters[family.degree_column];
  Table table{{degree, {"time per " + per, Unit::ns}, {"95% interval", Unit::ns}, {"basis"}, {"notes"}},
              {},
              {family.name}};
  if (const auto error = model.held_out(); std::isfinite(error.median)) {
    table.caption.push_back(
        fmt::format("Held-out error: median {:.1f}%, worst {:.1f}%", 100 * error.median, 100 * error.worst));
  }
  for (const Answer& answer : answers) {
    table.rows.push_back(
        {answer.degree, answer.ns.value, format_interval(answer.ns, Unit::ns), answer.basis, answer.flags});
  }
  drop_empty_columns(table);
  return table;
}

void write_models(std::ostream& out, const std::vector<ExperimentSummary>& summaries,
                  const Arguments& arguments) {
  const Format format = arguments.format(Format::json);
  std::vector<double> degrees;
  for (const std::string& text : arguments.all("at")) degrees.push_back(parse_degree(text));
  const std::string per = arguments.has("per-op") ? "operation" : "call";

  std::vector<ExperimentRecord> experiments(summaries.size());
  std::ranges::transform(summaries, experiments.begin(), &ExperimentSummary::experiment);
  const PointColumns point(experiments);
  Table table{point.before({{"model"},
                            {"degree_of"},
                            {"degree"},
                            {"per"},
                            {"ns"},
                            {"ns_low"},
                            {"ns_high"},
                            {"basis"},
                            {"interpolation"},
                            {"held_out_error"},
                            {"held_out_worst"},
                            {"flags"}})};
  for (const Family& family : all_families(summaries, arguments)) {
    const ResourceModel model = model_of(family, arguments.has("per-op"));
    const std::vector<Answer> answers = answers_of(family, model, degrees);
    if (is_for_people(format)) {
      write_table(out, readable_model(family, model, answers, per), format);
      out << '\n';
      continue;
    }
    const ResourceModel::HeldOut error = model.held_out();
    const std::vector<Cell> parameters = shared_parameters(family);
    for (const Answer& answer : answers) {
      table.rows.push_back(point.row(
          *family.experiment, family.rows.begin()->second->phase, parameters,
          {family.name, family.experiment->parameters[family.degree_column].name, answer.degree, per,
           answer.ns.value, number_cell(answer.ns.low), number_cell(answer.ns.high), answer.basis,
           std::string(model.axis() == Curve::Axis::linear ? "linear" : "logarithmic"),
           number_cell(error.median), number_cell(error.worst), answer.flags}));
    }
  }
  if (!is_for_people(format)) write_table(out, table, format);
}

int run_model(const Arguments& arguments) {
  const fs::path store = arguments.operands()[0];
  const std::vector<ExperimentSummary> summaries = summarise(Store::open(store));
  const auto output = arguments.text("output");
  if (output) {
    require_writable_file(*output);
    if (fs::exists(*output) && fs::equivalent(*output, store))
      throw InputError("-o names the store itself; name another file, such as model.json");
  }
  std::ostringstream text;
  write_models(text, summaries, arguments);
  if (output) {
    write_file(*output, text.str());
  } else {
    std::cout << text.str();
  }
  return 0;
}

}  // namespace

Command model_command() {
  return {"model",
          "STORE [-o FILE.json] [options]",
          "Turn sweeps into models of duration against degree of usage",
          {{"output,o", "FILE", "where to write (default: standard output)"},
           {"degree", "COLUMN", "the parameter that is the degree of usage, such as measure.count"},
           {"at", "DEGREE", "give the duration at this degree, not at those measured", true},
           {"per-op", "", "model one operation, not one call"},
           format_option("json")},
          1,
          1,
          run_model};
}

}  // namespace rib
