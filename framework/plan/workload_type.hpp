#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <rib/workload.hpp>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/structure.hpp"
#include "runtime/bridge/offer.hpp"

namespace rib {

/// What a workload's `needs` is asked about.
struct NeedsQuery {
  std::vector<Value> values;
  Role role = Role::measured;
  std::uint64_t seed = 0;
  std::string scratch;  ///< an existing folder
};

/// A kind of workload, as plain data: holding one runs none of its code.
struct WorkloadType {
  std::string name;
  std::string help;
  Declaration declaration;
  std::string plugin;       ///< its path; empty for a built-in
  std::string source;       ///< the file that the user named for it, which may have been compiled
  bool iterates = false;    ///< as in bridge::Offer
  bool is_bridged = false;  ///< likewise
  std::uint64_t build = 0;  ///< tells builds apart: the id of its record, or a hash of `rib`
  std::shared_ptr<const BuildRecord> record;  ///< null for a built-in, and in a worker
  /// Asks the process that has the plug-in loaded. Without it, `needs` calls the code in this process.
  std::function<Needs(const NeedsQuery&)> ask;
  std::string folder;           ///< of a command: what its paths are relative to
  std::set<std::string> swept;  ///< of a command: the parameters that have several values

  [[nodiscard]] std::vector<std::string> phases() const {
    return declaration.phases.empty() ? std::vector<std::string>{"main"} : declaration.phases;
  }
  [[nodiscard]] Needs needs(const NeedsQuery& query) const;
};

// These load a plug-in into the calling process, and so run its code. The supervisor calls them only for
// built-ins, whose path is empty. They throw InputError if the file is no plug-in of this release.

std::vector<WorkloadType> load_types(const std::string& plugin);
const bridge::Offer& load_offer(const WorkloadType& type);

}  // namespace rib
