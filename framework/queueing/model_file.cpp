#include "queueing/model_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace rib {
namespace {

using Json = nlohmann::json;

constexpr std::size_t largest_model_file_mib = 128;
constexpr int deepest_model_nesting = 16;

/// One row of a model file. A key whose value is null counts as absent.
class ModelRow {
 public:
  ModelRow(const Json& row, std::size_t number) : number_(number) {
    if (!row.is_object())
      throw InputError(fmt::format(R"(row {} is not a row such as {{"degree": 1, "ns": 500}})", number));
    for (const auto& [key, value] : row.get_ref<const Json::object_t&>()) {
      if (!value.is_null()) values_.emplace(name_key(key), &value);
    }
  }

  [[noreturn]] void refuse(std::string_view key, std::string_view cause) const {
    throw InputError(fmt::format("row {}: {}: {}", number_, key, cause));
  }

  [[nodiscard]] std::optional<std::string> text(const std::string& key) const {
    const auto found = values_.find(key);
    if (found == values_.end()) return {};
    if (!found->second->is_string()) refuse(key, "must be text in quotes");
    return found->second->get<std::string>();
  }

  [[nodiscard]] std::optional<double> quantity(const std::string& key,
                                               double (*parse)(std::string_view)) const {
    const auto found = values_.find(key);
    if (found == values_.end()) return {};
    const Json& value = *found->second;
    if (value.is_number()) return value.get<double>();
    if (!value.is_string()) refuse(key, "must be a number, or text with a unit");
    try {
      return parse(value.get_ref<const std::string&>());
    } catch (const InputError& error) {
      refuse(key, error.what());
    }
  }

 private:
  std::size_t number_;
  std::map<std::string, const Json*> values_;
};

Estimate duration_in(const ModelRow& row, const QuantityParsers& parsers) {
  const auto time = [&](const std::string& key) {
    const double ns = row.quantity(key, parsers.duration_ns).value_or(unknown);
    if (ns <= 0) row.refuse(key, "a time must be above 0");
    return ns;
  };
  const Estimate ns{time("ns"), time("ns_low"), time("ns_high")};
  if (!ns.known()) row.refuse("ns", "is missing");
  if (ns.low > ns.value || ns.high < ns.value) row.refuse("ns", "the time lies outside its own interval");
  return ns;
}

/// What the rows so far say of one model.
struct ModelDraft {
  std::map<double, Estimate> ns_by_degree;
  std::optional<Curve::Axis> axis;

  void add(const ModelRow& row, const QuantityParsers& parsers) {
    // Taken for measurements, such rows would hide where the model ends.
    if (row.text("basis").value_or("measured") != "measured")
      row.refuse("basis", "the row is not measured; write the file without --at");
    const std::optional<double> degree = row.quantity("degree", parsers.degree);
    if (!degree) row.refuse("degree", "is missing");
    if (!ns_by_degree.emplace(*degree, duration_in(row, parsers)).second)
      row.refuse("degree", fmt::format("{} is given twice", *degree));
    const std::optional<std::string> interpolation = row.text("interpolation");
    if (!interpolation) return;
    const std::string name = name_key(*interpolation);
    if (name != "linear" && name != "logarithmic") row.refuse("interpolation", "is linear or logarithmic");
    const Curve::Axis given = name == "linear" ? Curve::Axis::linear : Curve::Axis::logarithmic;
    if (axis.value_or(given) != given)
      row.refuse("interpolation", "an earlier row of this model has another");
    axis = given;
  }

  [[nodiscard]] ResourceModel finish() const {
    std::vector<ResourceModel::Point> points;
    points.reserve(ns_by_degree.size());
    for (const auto& [degree, ns] : ns_by_degree) points.push_back({degree, ns});
    return {points, axis.value_or(Curve::Axis::linear)};
  }
};

std::vector<NamedModel> models_in(const std::string& text, const QuantityParsers& parsers) {
  using Event = Json::parse_event_t;
  std::map<std::string, ModelDraft> drafts;
  std::size_t rows = 0;
  // Each row is dropped once it is read, since a whole document would take many times the file's size.
  const auto take_row = [&](int depth, Event event, const Json& parsed) {
    if (depth == 0 && event != Event::array_start && event != Event::array_end)
      throw InputError("it is not a list of rows");
    if (depth > deepest_model_nesting)
      throw InputError(fmt::format("row {} is nested over {} deep", rows + 1, deepest_model_nesting));
    if (depth != 1 || event == Event::object_start || event == Event::array_start) return true;
    const ModelRow row(parsed, ++rows);
    drafts[row.text("model").value_or("")].add(row, parsers);
    return false;
  };
  const Json emptied = Json::parse(text, take_row);
  if (drafts.empty()) throw InputError("it has no rows");
  std::vector<NamedModel> models;
  models.reserve(drafts.size());
  for (const auto& [name, draft] : drafts) models.push_back({name, draft.finish()});
  return models;
}

}  // namespace

std::vector<NamedModel> read_models(const std::filesystem::path& path, const QuantityParsers& parsers) {
  const auto refusal = [&](std::string_view cause) {
    return InputError(
        fmt::format("cannot read a model from {}: {}; write one with: rib model STORE -o FILE.json",
                    path.native(), one_line(cause.substr(0, 300))));
  };
  try {
    const std::size_t most_bytes = largest_model_file_mib << 20;
    const std::string text = FileDescriptor::open(path, O_RDONLY).read_up_to(most_bytes + 1);
    if (text.size() > most_bytes)
      throw InputError(fmt::format("it is over {} MiB, the limit for a model file", largest_model_file_mib));
    return models_in(text, parsers);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();  // it begins with the library's code in brackets
    throw refusal(fmt::format("it is not JSON ({})", trim(message.substr(message.find(']') + 1))));
  } catch (const std::runtime_error& error) {
    throw refusal(error.what());
  }
}

}  // namespace rib
