#include "study/bench/google_json.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <rib/google/machine.hpp>
#include <rib/google/values.hpp>

#include "run/describe.hpp"
#include "study/bench/derived.hpp"

namespace rib::bench {
namespace {

using Json = nlohmann::ordered_json;

Json context_of(std::span<const Result> results, const std::string& title, const MachineRecord& machine,
                const std::string& started) {
  const benchmark::CPUInfo& cpu = benchmark::CPUInfo::Get();
  Json context = {{"date", started.substr(0, 19) + "+00:00"},
                  {"host_name", benchmark::SystemInfo::Get().name},
                  {"executable", title},
                  {"num_cpus", cpu.num_cpus},
                  {"mhz_per_cpu", std::llround(cpu.cycles_per_second / 1e6)},
                  {"cpu_scaling_enabled", cpu.scaling == benchmark::CPUInfo::ENABLED},
                  {"caches", Json::array()},
                  {"load_avg", cpu.load_avg},
                  {"library_version", "rib " + std::string(release())},
                  {"library_build_type", "release"},
                  {"json_schema_version", 1},
                  {"cpu_model", machine.cpu_model}};
  for (const auto& [type, level, size, sharing] : cpu.caches)
    context["caches"].push_back({{"type", type}, {"level", level}, {"size", size}, {"num_sharing", sharing}});
  for (const Result& result : results) {
    if (!result.remarks) continue;
    for (const auto& [key, value] : result.remarks->context) context.emplace(key, value);
  }
  return context;
}

benchmark::TimeUnit unit_of(const Result& result) {
  return result.remarks ? static_cast<benchmark::TimeUnit>(result.remarks->time_unit)
                        : benchmark::kNanosecond;
}

double in_own_unit(double ns, const Result& result) {
  return ns / 1e9 * benchmark::GetTimeUnitMultiplier(unit_of(result));
}

/// Numbers the families in the order of their appearance, as the library does after a filter.
class Families {
 public:
  Json begin_entry(const Result& result, const std::string& name, const std::string& run_name) {
    const std::string own =
        result.remarks ? result.remarks->family : result.name.substr(0, result.name.find('/'));
    Family& family = all_.try_emplace({result.file, own}, Family{all_.size()}).first->second;
    const bool is_aggregate = name != run_name;
    return {{"name", name},
            {"family_index", family.index},
            {"per_family_instance_index", is_aggregate ? 0 : family.members++},
            {"run_name", run_name},
            {"run_type", is_aggregate ? "aggregate" : "iteration"},
            {"repetitions", 1},
            {"threads", 1}};
  }

 private:
  struct Family {
    std::size_t index = 0;
    std::size_t members = 0;
  };
  std::map<std::pair<std::string, std::string>, Family> all_;
};

Json entry_of(const Result& result, Families& families) {
  Json entry = families.begin_entry(result, result.title(), result.title());
  entry["repetition_index"] = 0;
  const Failure& failure = result.failure;
  if (failure.kind == Failure::Kind::error) {
    entry["error_occurred"] = true;
    entry["error_message"] =
        failure.reason.substr(failure.reason.find(bridge::error_mark) + bridge::error_mark.size());
  }
  const double time = result.warm.known() ? in_own_unit(result.warm.value, result) : 0;
  entry["iterations"] = result.remarks ? result.remarks->iterations : result.warm.known() ? 1 : 0;
  entry["real_time"] = time;
  entry["cpu_time"] = time;
  entry["time_unit"] = benchmark::GetTimeUnitString(unit_of(result));
  std::vector<std::pair<std::string, double>> counters = counters_of(result);
  counters.insert(counters.begin(), {{"warm_single_ns", result.warm_single.value},
                                     {"lukewarm_ns", result.lukewarm.value},
                                     {"cold_ns", result.cold.value}});
  for (const auto& [name, value] : counters) {
    if (std::isfinite(value)) entry.emplace(name, value);
  }
  if (result.remarks && !result.remarks->label.empty()) entry["label"] = result.remarks->label;
  return entry;
}

/// An entry for each long run, and the library's four aggregates of them.
void add_repetitions(const Result& result, Json entry, Json& entries) {
  std::vector<double> times = result.long_runs_ns;
  for (double& time : times) time = in_own_unit(time, result);
  entry["repetitions"] = times.size();
  for (std::size_t i = 0; i < times.size(); ++i) {
    entry.update({{"repetition_index", i}, {"real_time", times[i]}, {"cpu_time", times[i]}});
    entries.push_back(entry);
  }
  entry.erase("repetition_index");
  for (const auto& [name, value] : aggregates_of(times)) {
    const bool is_spread = name == "stddev" || name == "cv";
    Json aggregate = entry;
    for (const auto& [key, own] : entry.items()) {
      if (is_spread && own.is_number_float()) aggregate.erase(key);
    }
    aggregate.update({{"name", fmt::format("{}_{}", result.title(), name)},
                      {"run_type", "aggregate"},
                      {"aggregate_name", name},
                      {"aggregate_unit", name == "cv" ? "percentage" : "time"},
                      {"iterations", times.size()},
                      {"real_time", value},
                      {"cpu_time", value}});
    entries.push_back(std::move(aggregate));
  }
}

void add_fit(const Fit& fit, Families& families, Json& entries) {
  const std::string& family = fit.first->remarks->family;
  Json order = families.begin_entry(*fit.first, family + "_BigO", family);
  order.update({{"aggregate_name", "BigO"},
                {"aggregate_unit", "time"},
                {"cpu_coefficient", in_own_unit(fit.coefficient_ns, *fit.first)},
                {"real_coefficient", in_own_unit(fit.coefficient_ns, *fit.first)},
                {"big_o", fit.order},
                {"time_unit", benchmark::GetTimeUnitString(unit_of(*fit.first))}});
  Json error = families.begin_entry(*fit.first, family + "_RMS", family);
  error.update({{"aggregate_name", "RMS"}, {"aggregate_unit", "percentage"}, {"rms", fit.error}});
  entries.push_back(std::move(order));
  entries.push_back(std::move(error));
}

}  // namespace

std::string google_json(std::span<const Result> results, const std::string& title,
                        const MachineRecord& machine, const std::string& started) {
  Families families;
  Json entries = Json::array();
  for (const Result& result : results) {
    // An entry must have a time, and readers would record a 0. The library writes one only beside an error.
    if (!result.warm.known() && result.failure.kind != Failure::Kind::error) continue;
    const bool is_repeated =
        result.remarks && result.remarks->repetitions > 1 && result.long_runs_ns.size() > 1;
    is_repeated ? add_repetitions(result, entry_of(result, families), entries)
                : entries.push_back(entry_of(result, families));
  }
  for (const Fit& fit : fits_of(results)) add_fit(fit, families, entries);
  const Json document = {{"context", context_of(results, title, machine, started)},
                         {"benchmarks", std::move(entries)}};
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace rib::bench
