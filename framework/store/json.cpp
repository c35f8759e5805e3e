#include "store/json.hpp"

#include <limits>
#include <nlohmann/json.hpp>

#include "store/enum_names.hpp"

namespace rib {

using Json = nlohmann::json;

// NOLINTBEGIN: the library's macros
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Column, name, unit, stage, key, part)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MachineRecord::Cache, name, bytes, ways, line_bytes, shared_by)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MachineRecord, cpu_model, core_type, architecture, page_bytes, caches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CounterRecord, name, quantity, pass, backend)
// With defaults, so that a record that was stored without a key still opens.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(BuildRecord, name, path, file_hash, id, commit, compiler,
                                                command, built_from, loaded, allocator)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ExperimentRecord, purpose, expect, published, source,
                                                overrides, repeats, warmup, seed, parameters, figures, plot,
                                                counters, realtime, awake, cpus, inputs, origin, is_batched,
                                                builds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ProfileEntry, kind, name, group, figures, histogram,
                                                wait_histogram)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ProfileRun, release, kernel, command, options, counters,
                                                failure, figures, floors, warnings, entries)
// NOLINTEND

namespace {

std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Cell cell_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return value.get<double>();
  return {};
}

Json object_of(std::span<const Column> columns, std::span<const Cell> cells) {
  Json object = Json::object();
  for (std::size_t i = 0; i < cells.size(); ++i) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (!std::is_same_v<T, std::monostate>) object[columns[i].name] = value;
        },
        cells[i]);
  }
  return object;
}

std::vector<Cell> cells_of(Json object, std::span<const Column> columns) {
  std::vector<Cell> cells;
  cells.reserve(columns.size());
  for (const Column& column : columns) cells.push_back(cell_of(object[column.name]));
  return cells;
}

}  // namespace

std::string machine_to_json(const MachineRecord& machine) { return dump(machine); }

void machine_from_json(const std::string& text, MachineRecord& machine) { Json::parse(text).get_to(machine); }

std::string builds_to_json(const std::vector<BuildRecord>& builds) { return dump(builds); }

std::vector<BuildRecord> builds_from_json(const std::string& text) { return Json::parse(text); }

std::string definition_to_json(const ExperimentRecord& experiment) { return dump(experiment); }

void definition_from_json(const std::string& text, ExperimentRecord& experiment) {
  const Json definition = Json::parse(text);
  definition.get_to(experiment);
  // Release 0.2 marked calibrations, and the batches of rib bench, only by their names.
  if (!definition.contains("origin") && experiment.source.empty()) {
    const auto has = [&](std::string_view part) { return experiment.name.find(part) != std::string::npos; };
    const bool calibrates =
        has("The sentinel ") || has(" under the yardstick ") || has(" after waiting ") || has(" traced as ");
    experiment.origin = calibrates ? Origin::calibration : Origin::study;
  }
  if (!definition.contains("is_batched")) experiment.is_batched = experiment.name.ends_with(" when warm");
}

std::string parameters_to_json(std::span<const Column> columns, std::span<const Cell> cells) {
  return dump(object_of(columns, cells));
}

std::vector<Cell> parameters_from_json(const std::string& text, std::span<const Column> columns) {
  return cells_of(Json::parse(text), columns);
}

std::string texts_to_json(const std::map<std::string, std::string>& texts) { return dump(texts); }
std::map<std::string, std::string> texts_from_json(const std::string& text) { return Json::parse(text); }

std::string answer_to_json(const AnswerRecord& answer) {
  Json rows = Json::array();
  for (const std::vector<Cell>& row : answer.rows) rows.push_back(object_of(answer.columns, row));
  return dump({{"sentences", answer.sentences},
               {"columns", answer.columns},
               {"rows", rows},
               {"attachments", answer.attachments}});
}

void answer_from_json(const std::string& text, AnswerRecord& answer) {
  const Json document = Json::parse(text);
  document.at("sentences").get_to(answer.sentences);
  document.at("columns").get_to(answer.columns);
  answer.attachments = document.value("attachments", answer.attachments);
  for (const Json& row : document.at("rows")) answer.rows.push_back(cells_of(row, answer.columns));
}

std::string profile_to_json(const ProfileRun& run) { return dump(run); }

void profile_from_json(const std::string& text, ProfileRun& run) { Json::parse(text).get_to(run); }

std::string counts_to_json(const std::vector<double>& counts) { return dump(counts); }

std::vector<double> counts_from_json(const std::string& text) {
  std::vector<double> counts;
  for (const Json& count : Json::parse(text))
    counts.push_back(count.is_null() ? std::numeric_limits<double>::quiet_NaN() : count.get<double>());
  return counts;
}

std::string quote_json(const std::string& text) { return dump(text); }

}  // namespace rib
