#include "plan/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/output.hpp"
#include "base/text.hpp"
#include "build/checkout.hpp"
#include "build/compile.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

struct ShippedPlugin {
  std::string_view workload;
  std::string_view packages;
};
constexpr std::array<ShippedPlugin, 1> shipped_plugins = {
    {{"video", "libavfilter-dev libavformat-dev libavcodec-dev libswscale-dev"}}};

fs::path path_of(const ShippedPlugin& plugin) {
  return fs::read_symlink("/proc/self/exe").parent_path() / "plugins" / fmt::format("{}.so", plugin.workload);
}

/// Names become keys and columns, so they are plain, and differ from one another and from RIB's own.
void check_names(const WorkloadType& type) {
  const auto check = [&](std::set<std::string>& taken, const std::string& name) {
    if (name.empty() ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
      throw InputError(
          fmt::format("workload '{}' declares '{}'; use lower-case letters, digits and _", type.name, name));
    }
    if (!taken.insert(name).second) {
      throw InputError(fmt::format("workload '{}' declares '{}', a name that is taken", type.name, name));
    }
  };
  std::set<std::string> keys = {"workload", "placement"};
  for (const Parameter& parameter : type.declaration.parameters) check(keys, parameter.name);
  std::set<std::string> phases;
  for (const std::string& phase : type.declaration.phases) check(phases, phase);
  // A figure may have the name of a column that a later release added, and then takes its place.
  const std::vector<std::string> own_columns = split(
      "experiment machine variant phase status reason runs samples ns ns_low ns_high ns_per_op baseline_ns "
      "slowdown slowdown_low slowdown_high idle_slowdown interfere_ns flags realtime counter_backend run "
      "pass "
      "sample role ticks operations",
      ' ');
  std::set<std::string> columns(own_columns.begin(), own_columns.end());
  for (const Figure& figure : type.declaration.figures) {
    for (const char* const suffix : {"", "_low", "_high"}) check(columns, figure.name + suffix);
  }
}

}  // namespace

std::string missing_plugin_advice(std::string_view workload) {
  const auto* const plugin = std::ranges::find(shipped_plugins, workload, &ShippedPlugin::workload);
  if (plugin == shipped_plugins.end() || fs::exists(path_of(*plugin))) return {};
  return fmt::format(
      "the workload '{0}' is a plug-in that is not here; install the package rib-{0}, or "
      "install {1} and build RIB again",
      workload, plugin->packages);
}

Registry::Registry(double patience_ns) : patience_ns_(patience_ns) {
  static const std::uint64_t build = Hash().add(digest_of("/proc/self/exe")).value();
  for (WorkloadType& type : load_types({})) {
    type.build = build;
    add(std::move(type));
  }
}

// The names of C functions and Google Benchmarks were not chosen for RIB. So they may differ only in case,
// and they displace a built-in workload.
void Registry::add(WorkloadType type) {
  const auto known = type.is_bridged ? by_name_.find(type.name) : by_key_.find(name_key(type.name));
  if (type.is_bridged ? known != by_name_.end() && !known->second->plugin.empty() : known != by_key_.end())
    throw InputError(
        fmt::format("the workload '{}' exists already; register it under another name", type.name));
  check_names(type);
  const WorkloadType& added = types_.emplace_back(std::move(type));
  by_name_[added.name] = &added;
  by_key_.emplace(name_key(added.name), &added);
}

void Registry::load_plugin(const fs::path& path, const std::string& title) {
  const std::string& shown = title.empty() ? path.native() : title;
  const std::string absolute =
      fs::weakly_canonical(fs::absolute(build::is_source(path) ? build::build_source(path) : path));
  if (std::ranges::count(types_, absolute, &WorkloadType::plugin) > 0) return;
  std::shared_ptr<Inspector> inspector;
  Inspector::Contents contents;
  try {
    inspector = std::make_shared<Inspector>(absolute, patience_ns_);
    contents = inspector->contents();
  } catch (const std::runtime_error& error) {
    throw InputError(fmt::format("the plug-in {} {}", shown, error.what()));
  }
  const char* const arguments = std::getenv(bridge::main_arguments_variable);
  const auto record = std::make_shared<BuildRecord>(
      build::record_of(absolute, contents.loaded, arguments != nullptr ? arguments : ""));
  for (const fs::path& file : build::files_of(*record)) declare_input(file);
  const build::Built* const built = build::how_built(path);
  record->name = built != nullptr ? built->recipe.units.begin()->second.source.native() : shown;
  // A revision's copy lies in a temporary folder, whose name says nothing.
  const build::Checkout* const copy = build::checkout_of(record->name);
  const fs::path base = copy != nullptr ? copy->copy : fs::current_path();
  if (lies_in(record->name, base)) record->name = fs::path(record->name).lexically_relative(base);
  try {
    for (WorkloadType& type : contents.types) {
      type.source = fs::weakly_canonical(fs::absolute(path));
      type.ask = [inspector, name = type.name](const NeedsQuery& query) {
        return inspector->needs(name, query);
      };
      type.build = record->id;
      type.record = record;
      add(std::move(type));
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", shown, error.what()));
  }
}

void Registry::load_shipped_plugins() {
  for (const ShippedPlugin& plugin : shipped_plugins) {
    if (fs::exists(path_of(plugin))) load_plugin(path_of(plugin));
  }
}

const WorkloadType& Registry::find(std::string_view name) {
  const std::string key = name_key(name);
  if (const auto exact = by_name_.find(name); exact != by_name_.end()) return *exact->second;
  if (const auto near = by_key_.find(key); near != by_key_.end()) return *near->second;
  std::vector<std::string> known;
  known.reserve(types_.size() + shipped_plugins.size());
  for (const WorkloadType& type : types_) known.push_back(type.name);
  for (const ShippedPlugin& plugin : shipped_plugins) {
    known.emplace_back(plugin.workload);
    if (plugin.workload != key) continue;
    if (const std::string advice = missing_plugin_advice(key); !advice.empty()) throw InputError(advice);
    load_plugin(path_of(plugin));
    return types_.back();
  }
  std::ranges::sort(known);
  known.erase(std::unique(known.begin(), known.end()), known.end());
  throw InputError(fmt::format("there is no workload '{}'; {}", one_line(name), suggest(name, known)));
}

}  // namespace rib
