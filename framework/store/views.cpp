// What other programs read: the `samples` view, with the columns of `rib export`, and the `summary` table.

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "store/store.hpp"

namespace rib {
namespace {

std::string quoted(std::string_view text, std::string_view quote) {
  return fmt::format("{0}{1}{0}", quote, replace_all(text, quote, fmt::format("{0}{0}", quote)));
}

/// measure, interfere1 ... interfere9, interfere10 ..., baseline.
auto table_order(const Column& column) { return std::tuple(column.part, column.stage.size(), column.stage); }

}  // namespace

std::vector<Column> all_parameters(std::span<const ExperimentRecord> experiments) {
  std::vector<Column> columns;
  for (const ExperimentRecord& experiment : experiments) {
    for (const Column& column : experiment.parameters) {
      if (std::ranges::count(columns, column.name, &Column::name) == 0) columns.push_back(column);
    }
  }
  std::ranges::stable_sort(columns, {}, table_order);
  return columns;
}

std::vector<std::string> all_figures(std::span<const ExperimentRecord> experiments) {
  std::vector<std::string> names;
  for (const ExperimentRecord& experiment : experiments) {
    for (const std::string& name : experiment.figures) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

bool Store::samples_view_covers(const ExperimentRecord& experiment) const {
  Statement count(database_, "SELECT count(*) FROM pragma_table_info('samples') WHERE name = ?");
  const auto has = [&](const std::string& name) { return count.with(name).only_integer() > 0; };
  return has("core_ghz") && std::ranges::all_of(experiment.parameters, has, &Column::name) &&
         std::ranges::all_of(experiment.figures, has);
}

void Store::rebuild_samples_view() {
  const std::vector<ExperimentRecord> records = experiments();
  std::string extracted;
  std::string parameters;
  for (const Column& column : all_parameters(records)) {
    const std::string name = quoted(column.name, "\"");
    extracted += fmt::format(", json_extract(parameters, {}) AS {}", quoted("$." + name, "'"), name);
    parameters += fmt::format("p.{0} AS {0}, ", name);
  }
  const std::vector<std::string> reported = all_figures(records);
  std::string figures;
  for (const std::string_view name : run_columns) {
    if (std::ranges::count(reported, name) == 0)
      figures += fmt::format(", {} AS {}", name == "started" ? "w.started" : fmt::format("m.{}", name), name);
  }
  for (const std::string& name : reported) {
    figures += fmt::format(
        ", (SELECT value FROM sample_value v WHERE v.series = s.id AND v.name = {} AND v.position = "
        "x.position) AS {}",
        quoted(name, "'"), quoted(name, "\""));
  }
  // LIMIT keeps the subquery whole, so that the JSON is parsed once for each point and not for each sample.
  database_.execute(
      fmt::format("DROP VIEW IF EXISTS main.samples; CREATE VIEW main.samples AS "
                  "SELECT e.name AS experiment, h.name AS machine, e.variant AS variant, s.phase AS phase, {}"
                  "m.run AS run, s.pass AS pass, x.position AS sample, s.role AS role, x.ticks AS ticks, "
                  "x.ticks / w.ticks_per_ns AS ns, x.operations AS operations, "
                  "x.interfere_ticks / w.ticks_per_ns AS interfere_ns{} "
                  "FROM (SELECT id, experiment{} FROM point LIMIT -1) p "
                  "CROSS JOIN experiment e ON e.id = p.experiment CROSS JOIN machine h ON h.id = e.machine "
                  "CROSS JOIN measurement m ON m.point = p.id CROSS JOIN worker w ON w.id = m.worker "
                  "CROSS JOIN series s ON s.measurement = m.id CROSS JOIN sample x ON x.series = s.id",
                  parameters, figures, extracted));
}

// No experiment has the id 0.
bool Store::has_summary(std::optional<std::int64_t> experiment) const {
  return Statement(database_,
                   R"(SELECT EXISTS (SELECT 1 FROM summary WHERE "experiment.id" IS nullif(?, 0)))")
             .with(experiment.value_or(0))
             .only_integer() != 0;
}

void Store::set_summary(std::optional<std::int64_t> experiment, std::span<const Column> columns,
                        std::span<const std::vector<Cell>> rows) {
  const Transaction transaction(database_);
  Statement(database_, R"(DELETE FROM summary WHERE "experiment.id" IS nullif(?, 0))")
      .with(experiment.value_or(0))
      .next();
  Statement count(database_,
                  "SELECT count(*) FROM pragma_table_info('summary') WHERE name = ? COLLATE NOCASE");
  std::string names = R"("experiment.id")";
  std::string values = "nullif(?, 0)";
  for (const Column& column : columns) {
    const std::string name = quoted(column.name, "\"");
    if (count.with(column.name).only_integer() == 0)
      database_.execute("ALTER TABLE summary ADD COLUMN " + name);
    names += ", " + name;
    values += ", ?";
  }
  Statement insert(database_, fmt::format("INSERT INTO summary ({}) VALUES ({})", names, values));
  for (const std::vector<Cell>& row : rows) {
    insert.with(experiment.value_or(0));
    for (const Cell& cell : row) std::visit([&](const auto& value) { insert.add(value); }, cell);
    insert.next();
  }
  transaction.commit();
}

}  // namespace rib
