#include "plan/plan.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/output.hpp"
#include "base/text.hpp"
#include "build/elf.hpp"
#include "build/record.hpp"
#include "plan/command.hpp"
#include "plan/price.hpp"
#include "plan/user_files.hpp"
#include "platform/page_cache.hpp"
#include "platform/scheduling.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;
using Type = Parameter::Type;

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
      : plan_(plan), experiment_(plan.experiment), resources_(resources) {}

  void plan_all() {
    variant_.add(experiment_.repeats).add(experiment_.warmup).add(experiment_.seed);
    arrange_counters();
    if (experiment_.realtime) {
      const RealtimePriority permitted;
      variant_.add("realtime");
    }
    if (experiment_.awake) variant_.add("awake");
    variant_.add(experiment_.cpus);
    experiment_.sweep.identify(variant_);

    plan_.points.reserve(experiment_.sweep.size());
    for (std::size_t i = 0; i < experiment_.sweep.size(); ++i) {
      const Point point = experiment_.sweep.at(i);
      for (const Stage& stage : point.stages) take_in(stage);
      take_in_guests(point);
      try {
        plan_.points.push_back(price(point, plan_, resources_));
        for (const Stage& stage : point.stages) take_in_program(stage);
      } catch (const Skip& skip) {
        plan_.points.push_back(
            {.skip_reason = *skip.what() != '\0' ? skip.what() : "the workload gave no reason"});
      }
    }
    if (std::ranges::count(plan_.points, "", &PlannedPoint::skip_reason) == 0) {
      throw NothingToMeasure(fmt::format("{}: every point would be skipped: {}", experiment_.file.source.name,
                                         plan_.points.front().skip_reason));
    }
    plan_.variant = variant_name(variant_.value());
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

  /// Adds a stage's code to the variant, and checks the files that it names.
  void take_in(const Stage& stage) {
    const WorkloadType& type = *stage.type;
    if (types_.emplace(stage.name, &type).second) {
      variant_.add(stage.name).add(type.name).add(type.build).add(type.declaration.library_version);
      if (type.record && plan_.builds.emplace(type.plugin, type.record).second) {
        plan_.watched[type.plugin] = type.record->file_hash;
        plan_.watched.insert(type.record->loaded.begin(), type.record->loaded.end());
      }
    }
    for (std::size_t i = 0; i < stage.values.size(); ++i) {
      const Parameter& parameter = type.declaration.parameters[i];
      const auto* const path = std::get_if<std::string>(&stage.values[i]);
      if (path == nullptr || path->empty()) continue;
      try {
        if (parameter.type == Type::input_path && is_files(type)) {
          take_in_user_files(*path);
        } else if (parameter.type == Type::input_path && !plan_.input_hashes.contains(*path)) {
          require_readable_file(*path);
          declare_input(*path);
          variant_.add(plan_.input_hashes[*path] = plan_.watched[*path] = digest_of(*path));
        }
        if (parameter.type == Type::output_path && outputs_.insert(*path).second) declare_output(*path);
      } catch (const std::exception& error) {
        throw InputError(fmt::format("{}: {}: {}", experiment_.sweep.where(stage.name, parameter.name),
                                     parameter.name, error.what()));
      }
    }
  }

  /// What they hold does not bear on the time to read them, and may be far too much to hash.
  void take_in_user_files(const fs::path& path) {
    if (plan_.input_hashes.contains(path)) return;
    Hash sizes;
    for (const fs::path& file : files_at(path, most_user_files)) {
      require_readable_file(file);
      declare_input(file);
      sizes.add(file.lexically_relative(path).native()).add(fs::file_size(file));
    }
    variant_.add(plan_.input_hashes[path] = fmt::format("{:016x}", sizes.value()));
  }

  void take_in_guests(const Point& point) {
    const Protocol protocol = protocol_of(point);
    for (std::size_t process = 0; process < protocol.processes(); ++process) {
      const WorkloadType* const host = host_of(point.stages, protocol, process);
      for (const Stage& stage : point.stages) {
        if (!stage.type->record || (protocol.apart && !stage.interferes())) continue;
        const std::pair pair(host->plugin, stage.type->plugin);
        if (pair.first != pair.second && !plan_.guests.contains(pair))
          plan_.guests.emplace(pair, build::guest_in(*host->record, *stage.type->record));
      }
    }
  }

  /// A command's results are kept apart by its program and its input.
  void take_in_program(const Stage& stage) {
    if (!is_command(*stage.type)) return;
    for (const fs::path& path : inputs_of(*stage.type, stage.values)) {
      if (!programs_.insert(path).second) continue;
      declare_input(path);
      variant_.add(plan_.watched[path] = digest_of(path));
      if (build::kind_of(path) != build::FileKind::program) continue;
      const Invocation invocation = invocation_of(*stage.type, stage.values, "/");
      try {
        for (const fs::path& library :
             build::libraries_of(path, invocation.environment, nearest_existing(invocation.folder)))
          variant_.add(digest_of(library));
      } catch (const InputError&) {  // a shell or `prepare` may yet supply them
      }
    }
  }

  Plan& plan_;
  const Experiment& experiment_;
  const Resources& resources_;
  Hash variant_;
  std::set<fs::path> outputs_;
  std::set<fs::path> programs_;
  std::set<std::pair<std::string, const WorkloadType*>> types_;  ///< that the variant has, by stage
};

}  // namespace

void require_unchanged(const Plan& plan) {
  for (const auto& [path, planned] : plan.watched) {
    const bool exists = fs::exists(path);
    if (exists && digest_of(path) == planned) continue;
    throw std::runtime_error(
        fmt::format("{} was {} during the measurement; what came before is stored, and "
                    "another run measures it as it is now",
                    path,
                    !exists                            ? "removed"
                    : plan.input_hashes.contains(path) ? "replaced"
                                                       : "rebuilt"));
  }
}

std::vector<int> own_cpus(const Cpu& cpu, std::uint64_t count) {
  std::vector<int> cpus = {cpu.id};
  cpus.insert(cpus.end(), cpu.elsewhere.begin(), cpu.elsewhere.end());
  if (cpu.sibling) cpus.push_back(*cpu.sibling);
  if (count > cpus.size())
    throw Skip(fmt::format("cpus = {} is more than the {} that this process may use", count, cpus.size()));
  cpus.resize(std::max<std::uint64_t>(count, 1));
  return cpus;
}

std::vector<int> co_runner_cpus(const Point& point, const Cpu& cpu, std::span<const int> taken) {
  std::vector<int> chosen;
  for (const Stage& stage : point.stages) {
    if (!stage.runs_alongside()) continue;
    const bool sibling = stage.placement == "sibling";
    std::vector<int> candidates = sibling ? std::vector<int>() : cpu.elsewhere;
    if (const auto nearest = sibling ? cpu.sibling : cpu.other_core)
      candidates.insert(candidates.begin(), *nearest);
    const auto free = std::ranges::find_if(candidates, [&](int id) {
      return std::ranges::count(chosen, id) + std::ranges::count(taken, id) == 0;
    });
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
