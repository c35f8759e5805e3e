#include "run/describe.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <random>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "plan/sample_layout.hpp"
#include "plan/secrets.hpp"
#include "platform/mapping.hpp"
#include "platform/memory.hpp"
#include "store/store.hpp"

namespace rib {
namespace {

utsname system_names() {
  utsname names{};
  uname(&names);
  return names;
}

bool is_ignored(const Parameter& parameter, const Stage& stage) {
  const std::vector<Parameter>& all = stage.type->declaration.parameters;
  const auto other = std::ranges::find(all, parameter.yields_to, &Parameter::name);
  return other != all.end() &&
         stage.values[static_cast<std::size_t>(other - all.begin())] != other->default_value;
}

/// Calls `visit(column, cell, written)` for each of a point's parameters. Of a baseline, only what the file
/// sets is shown.
template <class Visit>
void visit_parameters(const Experiment& experiment, const Point& point, Visit visit) {
  for (const Stage& stage : point.stages) {
    const bool is_baseline = stage.part == Part::baseline;
    const auto column = [&](const std::string& key, Column::Unit unit = Column::Unit::none) {
      return parameter_column(stage.name, key, stage.part, unit);
    };
    if (!is_baseline || stage.type != point.measured().type)
      visit(column("workload"), Cell(stage.type->name), "");
    if (stage.interferes()) visit(column("placement"), Cell(stage.placement), "");
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
      const Parameter& parameter = stage.type->declaration.parameters[i];
      if (is_baseline && experiment.file.baseline.find(parameter.name) == nullptr) continue;
      const auto unit = parameter.type == Parameter::Type::size ? Column::Unit::bytes : Column::Unit::none;
      visit(column(parameter.name, unit),
            is_ignored(parameter, stage) ? Cell() : cell_of(parameter, shown_value(stage, i)),
            stage.written.contains(i) ? stage.written.at(i) : "");
    }
  }
}

void add_counters(const Plan& plan, ExperimentRecord& record) {
  const std::vector<counters::Pass>& passes = plan.counting.passes;
  for (const counters::Request& request : plan.experiment.counters) {
    CounterRecord& counter = record.counters.emplace_back(CounterRecord{request.name, request.quantity});
    for (std::size_t i = 0; i < passes.size(); ++i) {
      if (std::ranges::count(passes[i].names, request.name) == 0) continue;
      counter.pass = static_cast<std::int64_t>(i) + 2;
      counter.backend = name_of(passes[i].backend);
    }
    record.figures.insert(record.figures.end(), {request.name, request.name + "_bracket"});
  }
}

}  // namespace

Cell cell_of(const Parameter& parameter, const Value& value) {
  if (const auto* whole = std::get_if<std::uint64_t>(&value)) return static_cast<std::int64_t>(*whole);
  if (const auto* number = std::get_if<double>(&value)) return *number;
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (parameter.type == Parameter::Type::size) return {};  // names a cache of unknown size
  return std::get<std::string>(value);
}

std::string_view release() { return RIB_VERSION; }

std::string timestamp() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts))};
}

std::string new_uid() {
  std::random_device random("/dev/urandom");
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

MachineRecord describe_machine(const Cpu& cpu) {
  const utsname names = system_names();
  MachineRecord machine{.cpu_model = cpu.model,
                        .core_type = cpu.core_type,
                        .architecture = names.machine,
                        .page_bytes = static_cast<std::int64_t>(page_bytes())};
  Hash hardware;
  hardware.add(machine.cpu_model).add(machine.core_type).add(machine.architecture).add(page_bytes());
  for (const Cache& cache : cpu.caches) {
    machine.caches.push_back(
        {cache.name, static_cast<std::int64_t>(cache.bytes), cache.ways, cache.line_bytes, cache.shared_by});
    hardware.add(cache.name).add(cache.bytes);
  }
  const char* const chosen = std::getenv("RIB_MACHINE");
  machine.name = fmt::format("{}-{:06x}", chosen != nullptr && *chosen != '\0' ? chosen : names.nodename,
                             hardware.value() >> 40);
  return machine;
}

WorkerRecord describe_worker(const Cpu& cpu, double ticks_per_ns) {
  return {.uid = new_uid(),
          .started = timestamp(),
          .release = std::string(release()),
          .kernel = system_names().release,
          .cpu = cpu.id,
          .huge_page_policy = huge_page_policy(),
          .ticks_per_ns = ticks_per_ns};
}

ExperimentRecord describe_experiment(const Plan& plan, const MachineRecord& machine) {
  const Experiment& experiment = plan.experiment;
  ExperimentRecord record{.machine = machine,
                          .name = experiment.name,
                          .variant = plan.variant,
                          .purpose = experiment.purpose,
                          .expect = experiment.expect,
                          .published = experiment.published,
                          .source = shown_file(experiment.file.source.text),
                          .repeats = static_cast<std::int64_t>(experiment.repeats),
                          .warmup = static_cast<std::int64_t>(experiment.warmup),
                          .seed = static_cast<std::int64_t>(experiment.seed),
                          .realtime = experiment.realtime,
                          .awake = experiment.awake,
                          .cpus = static_cast<std::int64_t>(experiment.cpus),
                          .inputs = plan.input_hashes,
                          .origin = experiment.origin};
  std::ranges::transform(experiment.file.overrides, std::back_inserter(record.overrides), shown_assignment);
  for (const auto& [plugin, build] : plan.builds) record.builds.push_back(*build);
  std::set<std::vector<std::pair<const WorkloadType*, std::string>>> shapes;
  for (std::size_t i = 0; i < experiment.sweep.size(); ++i) {
    const Point point = experiment.sweep.at(i);
    std::vector<std::pair<const WorkloadType*, std::string>> shape;
    record.source = without_secrets_of(point.stages, std::move(record.source));
    for (std::string& given : record.overrides) given = without_secrets_of(point.stages, std::move(given));
    record.is_batched |= point.measured().batch_ns > 0 || (point.protocol && point.protocol->is_long);
    shape.reserve(point.stages.size());
    for (const Stage& stage : point.stages) shape.emplace_back(stage.type, stage.placement);
    if (!shapes.insert(std::move(shape)).second) continue;
    visit_parameters(experiment, point, [&](const Column& column, const Cell&, const std::string&) {
      record.parameters.push_back(column);
    });
    std::ranges::copy(SampleLayout(point, {}).figures, std::back_inserter(record.figures));
  }
  record.parameters = all_parameters({&record, 1});
  record.figures = all_figures({&record, 1});
  add_counters(plan, record);
  return record;
}

std::string key_of(const Point& point) { return fmt::format("{:016x}", point.key()); }

PointRecord describe_point(const Plan& plan, const ExperimentRecord& experiment, std::size_t position) {
  const Point point = plan.experiment.sweep.at(position);
  PointRecord record{.parameters = std::vector<Cell>(experiment.parameters.size()),
                     .phases = point.measured().type->phases(),
                     .skip_reason = plan.points[position].skip_reason,
                     .key = key_of(point)};
  visit_parameters(plan.experiment, point, [&](const Column& column, Cell cell, const std::string& written) {
    if (!written.empty()) record.written[column.name] = written;
    const auto found = std::ranges::find(experiment.parameters, column.name, &Column::name);
    record.parameters[static_cast<std::size_t>(found - experiment.parameters.begin())] = std::move(cell);
  });
  return record;
}

}  // namespace rib
