#pragma once

#include <deque>
#include <filesystem>
#include <rib/workload.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace rib {

/// A kind of workload, with its checked declaration.
struct WorkloadType {
  std::string name;
  Declaration declaration;
  const detail::Registration* registration = nullptr;
  std::filesystem::path plugin;  ///< empty for a built-in
  std::uint64_t build = 0;       ///< a hash of the file that holds its code

  [[nodiscard]] std::vector<std::string> phases() const {
    return declaration.phases.empty() ? std::vector<std::string>{"main"} : declaration.phases;
  }
};

/// Why a workload is missing, with the remedy, if it is a shipped plug-in that is not there; else empty.
std::string missing_plugin_advice(std::string_view workload);

/// The workloads that one experiment can name: the built-ins, and its plug-ins.
class Registry {
 public:
  Registry();

  /// Loads a shared object. This runs its code.
  void load_plugin(const std::filesystem::path& path);
  /// Loads the plug-ins that were built with RIB. They are left out until needed, since they are large.
  void load_shipped_plugins();

  /// Finds a workload as it was typed, also among the shipped plug-ins. Throws InputError with a suggestion.
  const WorkloadType& find(std::string_view name);
  [[nodiscard]] const std::deque<WorkloadType>& types() const { return types_; }

 private:
  void add(const detail::Registration* first, const std::filesystem::path& plugin, std::uint64_t build);

  std::deque<WorkloadType> types_;  // a deque, so that references stay valid
};

}  // namespace rib
