#include "machine/probe/document.hpp"

#include <nlohmann/json.hpp>

#include "base/errors.hpp"

namespace rib::probe {
namespace {

using Json = nlohmann::json;

constexpr int document_format = 1;

Json write(const std::optional<double>& number) { return number ? Json(*number) : Json(); }

std::optional<double> read(const Json& number) {
  return number.is_null() ? std::nullopt : std::optional(number.get<double>());
}

Result read_result(const Json& document) {
  if (document.at("format") != document_format) {
    throw InputError("a probe in the store was written by a newer RIB; read it with that one");
  }
  Result result{.duration_ns = document.at("duration_ns"),
                .quiet_share = document.at("quiet_share"),
                .core_ghz = document.at("core_ghz")};
  for (const Json& row : document.at("findings")) {
    result.findings.push_back({row.at("quantity"), row.at("unit"), read(row.at("measured")),
                               read(row.at("low")), read(row.at("high")), read(row.at("cycles")),
                               read(row.at("declared")), row.at("reason"), row.value("range", false)});
  }
  for (const Json& entry : document.at("curves")) {
    Curve& curve = result.curves.emplace_back();
    curve.name = entry.at("name");
    for (const Json& point : entry.at("points")) curve.points.push_back({point.at(0), point.at(1)});
  }
  return result;
}

}  // namespace

std::string to_document(const Result& result) {
  Json findings = Json::array();
  for (const Property& finding : result.findings) {
    findings.push_back({{"quantity", finding.quantity},
                        {"unit", finding.unit},
                        {"measured", write(finding.measured)},
                        {"low", write(finding.low)},
                        {"high", write(finding.high)},
                        {"cycles", write(finding.cycles)},
                        {"declared", write(finding.declared)},
                        {"reason", finding.reason},
                        {"range", finding.is_range}});
  }
  Json curves = Json::array();
  for (const Curve& curve : result.curves) {
    Json points = Json::array();
    for (const Curve::Point& point : curve.points) points.push_back({point.extent, point.time});
    curves.push_back({{"name", curve.name}, {"points", points}});
  }
  const Json document = {{"format", document_format},
                         {"duration_ns", result.duration_ns},
                         {"quiet_share", result.quiet_share},
                         {"core_ghz", result.core_ghz},
                         {"findings", findings},
                         {"curves", curves}};
  // A reason may quote a path, which need not be UTF-8.
  return document.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Result from_document(const std::string& text) {
  try {
    return read_result(Json::parse(text));
  } catch (const Json::exception& error) {
    throw InputError(std::string("a probe in the store is damaged: ") + error.what());
  }
}

}  // namespace rib::probe
