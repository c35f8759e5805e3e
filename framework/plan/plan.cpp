#include "plan/plan.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/units.hpp"
#include "plan/sampling.hpp"
#include "platform/scheduling.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;
using Type = Parameter::Type;

/// While planning nothing is kept, and nothing has been.
class PlanningHost : public detail::Host {
 public:
  explicit PlanningHost(fs::path scratch) : scratch_(std::move(scratch)) {}
  fs::path scratch() override { return scratch_; }
  std::optional<std::string> recall(std::string_view) override { return std::nullopt; }
  void remember(std::string_view, std::string_view) override {}
  void warn(std::string_view) override {}

 private:
  fs::path scratch_;
};

void require_readable_file(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError(fmt::format("cannot read '{}': {}", path.native(), std::strerror(errno)));
  }
  if (!fs::is_regular_file(path)) {
    throw InputError(fmt::format("'{}' is not a regular file; every sample reads it again", path.native()));
  }
}

class Planner {
 public:
  Planner(Plan& plan, const Resources& resources)
      : plan_(plan), experiment_(plan.experiment), resources_(resources), host_(resources.scratch) {}

  void plan_all() {
    variant_.add(experiment_.repeats).add(experiment_.warmup).add(experiment_.seed);
    arrange_counters();
    if (experiment_.realtime) {
      const RealtimePriority permitted;
      variant_.add("realtime");
    }
    if (!experiment_.file.source.path.empty())
      plan_.inputs.insert(fs::weakly_canonical(experiment_.file.source.path));
    plan_.points.reserve(experiment_.sweep.size());
    for (std::size_t i = 0; i < experiment_.sweep.size(); ++i) {
      const Point point = experiment_.sweep.at(i);
      for (const Stage& stage : point.stages) take_in(stage);
      try {
        plan_.points.push_back(price(point));
      } catch (const Skip& skip) {
        plan_.points.push_back(
            {.skip_reason = *skip.what() != '\0' ? skip.what() : "the workload gave no reason"});
      }
    }
    if (std::ranges::count(plan_.points, "", &PlannedPoint::skip_reason) == 0) {
      throw NothingToMeasure(fmt::format("{}: every point would be skipped: {}", experiment_.file.source.name,
                                         plan_.points.front().skip_reason));
    }
    plan_.variant = variant_.as_variant();
  }

 private:
  /// The bracket's own counts depend on the back end and on what shares a pass, so both are in the variant.
  void arrange_counters() {
    plan_.counting = counters::arrange(experiment_.counters, experiment_.counter_backend, resources_.cpu.id);
    for (const counters::Request& request : experiment_.counters) variant_.add(request.name);
    for (const counters::Pass& pass : plan_.counting.passes) {
      variant_.add(name_of(pass.backend));
      for (const std::string& name : pass.names) variant_.add(name);
    }
  }

  /// Adds a stage to the variant, and checks the files that it names.
  void take_in(const Stage& stage) {
    const WorkloadType& type = *stage.type;
    variant_.add(stage.name)
        .add(type.name)
        .add(type.build)
        .add(type.declaration.library_version)
        .add(stage.placement);
    if (!type.plugin.empty()) plan_.inputs.insert(type.plugin);
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
      std::visit([&](const auto& value) { variant_.add(fmt::format("{}", value)); }, stage.values[i]);
      const Parameter& parameter = type.declaration.parameters[i];
      const auto* const path = std::get_if<std::string>(&stage.values[i]);
      if (path == nullptr || path->empty()) continue;
      try {
        if (parameter.type == Type::input_path && !plan_.input_hashes.contains(*path)) {
          require_readable_file(*path);
          const std::uint64_t hash = hash_file(*path);
          variant_.add(hash);
          plan_.inputs.insert(*path);
          plan_.input_hashes[*path] = fmt::format("{:016x}", hash);
        }
        if (parameter.type == Type::output_path && plan_.outputs.insert(*path).second)
          require_writable_file(*path);
      } catch (const std::exception& error) {
        refuse(stage, parameter.name, fmt::format("{}: {}", parameter.name, error.what()));
      }
    }
  }

  [[noreturn]] void refuse(const Stage& stage, std::string_view key, std::string_view cause) const {
    throw InputError(fmt::format("{}: {}", experiment_.sweep.where(stage.name, key), cause));
  }

  Needs needs_of(const Stage& stage) {
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
      const Parameter& parameter = stage.type->declaration.parameters[i];
      const auto* const cache = std::get_if<std::string>(&stage.values[i]);
      if (parameter.type != Type::size || cache == nullptr) continue;
      throw Skip(
          fmt::format(R"(the size of this machine's {} is unknown; write {}.{} in bytes, such as "512KiB")",
                      *cache, stage.name, parameter.name));
    }
    try {
      return stage.type->registration->needs(stage.setup(experiment_.seed, host_));
    } catch (const Skip& skip) {
      throw Skip(fmt::format("{}: {}", stage.type->name, skip.what()));
    } catch (const std::exception& error) {
      refuse(stage, {}, fmt::format("{}: {}", stage.type->name, error.what()));
    }
  }

  PlannedPoint price(const Point& point) {
    std::vector<Needs> needs;
    needs.reserve(point.stages.size());
    for (const Stage& stage : point.stages) needs.push_back(needs_of(stage));
    co_runner_cpus(point, resources_.cpu);

    const SampleLayout layout(point);
    PlannedPoint planned;
    double interference_ns = 0;
    for (std::size_t i = 0; i < needs.size(); ++i) {
      const Stage& stage = point.stages[i];
      planned.setup_ns += needs[i].setup_ns;
      planned.memory_bytes += needs[i].memory_bytes;
      planned.disk_bytes += needs[i].disk_bytes;
      if (stage.interferes())
        interference_ns += needs[i].call_ns * (stage.runs_alongside() ? 1 : needs[0].interferences);
      for (std::size_t p = 0; p < stage.values.size(); ++p) {
        planned.writes_files |= stage.type->declaration.parameters[p].type == Type::output_path &&
                                !std::get<std::string>(stage.values[p]).empty();
      }
    }
    planned.writes_files |= planned.disk_bytes > 0;
    require_room(point, needs, &Needs::memory_bytes, resources_.memory_bytes, "memory");
    require_room(point, needs, &Needs::disk_bytes, resources_.disk_bytes,
                 "space in " + resources_.scratch.native());
    const std::size_t passes = 1 + plan_.counting.passes.size();
    planned.samples = experiment_.repeats * layout.roles * layout.phases.size() * passes;
    planned.memory_bytes +=
        experiment_.repeats * repeat_words(point, plan_.counting.passes) * sizeof(std::uint64_t);
    require_room_for_samples(planned.memory_bytes);

    const double away_ns = point.only_takes_turns() ? interference_ns : settle_ns;
    const auto warmed = [&](double call_ns) {
      return static_cast<double>(1 + rewarm_calls(call_ns, away_ns)) * call_ns;
    };
    const double call_ns = needs[0].call_ns;
    planned.setup_ns +=
        call_ns + interference_ns + (point.has_own_baseline() ? needs.back().call_ns : 0) + point_overhead_ns;
    const double baseline_ns = warmed(point.has_own_baseline() ? needs.back().call_ns : call_ns);
    planned.repeat_ns = interference_ns + (point.only_takes_turns() ? call_ns : warmed(call_ns));
    if (layout.roles > 1) planned.repeat_ns += baseline_ns;
    if (layout.roles > 2) planned.repeat_ns += warmed(call_ns) + interference_ns;
    planned.repeat_ns += sample_overhead_ns * static_cast<double>(layout.roles * layout.phases.size());
    planned.repeat_ns *= static_cast<double>(passes);
    return planned;
  }

  /// Blames the largest size of the hungriest stage.
  void require_room(const Point& point, const std::vector<Needs>& needs, std::uint64_t Needs::*amount,
                    std::uint64_t available, std::string_view what) const {
    double total = 0;
    for (const Needs& part : needs) total += static_cast<double>(part.*amount);
    if (total <= static_cast<double>(available)) return;
    const Stage& stage =
        point.stages[static_cast<std::size_t>(std::ranges::max_element(needs, {}, amount) - needs.begin())];
    std::string key;
    std::uint64_t largest = 0;
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
      const auto* const number = std::get_if<std::uint64_t>(&stage.values[i]);
      if (number == nullptr || *number <= largest) continue;
      largest = *number;
      key = stage.type->declaration.parameters[i].name;
    }
    refuse(stage, key,
           fmt::format("a point needs {} of {}, and {} is available; make {}{} smaller", format_bytes(total),
                       what, format_bytes(static_cast<double>(available)), stage.name,
                       key.empty() ? "" : "." + key));
  }

  void require_room_for_samples(std::uint64_t bytes) const {
    if (bytes <= resources_.memory_bytes) return;
    const Setting* const repeats = experiment_.file.top.find("repeats");
    throw InputError(fmt::format(
        "{}: with its samples a point needs {} of memory, and {} is available; make repeats smaller",
        repeats != nullptr ? repeats->where : experiment_.file.source.name,
        format_bytes(static_cast<double>(bytes)),
        format_bytes(static_cast<double>(resources_.memory_bytes))));
  }

  static constexpr double point_overhead_ns = settle_ns + 5e5;
  static constexpr double sample_overhead_ns = 100;

  Plan& plan_;
  const Experiment& experiment_;
  const Resources& resources_;
  PlanningHost host_;
  Hash variant_;
};

}  // namespace

std::vector<int> co_runner_cpus(const Point& point, const Cpu& cpu) {
  std::vector<int> chosen;
  for (const Stage& stage : point.stages) {
    if (!stage.runs_alongside()) continue;
    const bool sibling = stage.placement == "sibling";
    std::vector<int> candidates = sibling ? std::vector<int>() : cpu.elsewhere;
    if (const auto nearest = sibling ? cpu.sibling : cpu.other_core)
      candidates.insert(candidates.begin(), *nearest);
    const auto free =
        std::ranges::find_if(candidates, [&](int id) { return std::ranges::count(chosen, id) == 0; });
    if (free == candidates.end()) {
      throw Skip(fmt::format("{} needs {} that this process may use, and there is none left", stage.name,
                             sibling ? "a sibling hardware thread" : "a CPU on another core"));
    }
    chosen.push_back(*free);
  }
  return chosen;
}

Plan make_plan(Experiment experiment, const Resources& resources) {
  Plan plan{std::move(experiment)};
  Planner(plan, resources).plan_all();
  return plan;
}

}  // namespace rib
