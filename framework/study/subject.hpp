#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/bridge/name_filter.hpp"
#include "study/planning.hpp"

namespace rib {

/// A workload that a study is about, with one value for each parameter.
struct Subject {
  enum class Kind { function, program };

  std::string name;         ///< of the workload, or of its experiment file
  std::string distinction;  ///< from the others of its sweep, such as " size=4 KiB"; else empty
  Stage stage;
  std::uint64_t cpus = 0;
  std::shared_ptr<Registry> registry;  ///< owns the stage's type

  /// With the phase, if the workload declares any.
  [[nodiscard]] std::string title(std::size_t phase) const;
};

/// Throws InputError unless all are of one kind.
Subject::Kind kind_of(std::span<const Subject> subjects);

inline constexpr std::size_t most_subjects = 1000;

/// FILE of FILE:NAME. Any other operand is returned whole.
std::string file_part(const std::string& operand);

/// Whether it names a source or a shared object, and not one workload of it.
bool is_whole_plugin(const std::string& operand);
/// In the order of their registration. Messages call the plug-in `title`.
std::vector<WorkloadType> workloads_of(const std::filesystem::path& plugin, const std::string& title,
                                       const Request& request);

/// These two throw InputError about --filter: for one that is no expression, and for one that none of the
/// names passes.
bridge::NameFilter parse_option_filter(const std::string& filter);
[[noreturn]] void refuse_filter(const std::string& filter, std::span<const std::string> names);

/// What `find_sources` gives, and for PLUGIN or PLUGIN:NAME an experiment that measures those workloads.
std::vector<ExperimentFile> experiment_files(std::span<const std::string> operands, const Request& request);

/// The subjects of some workloads of a plug-in, each under its workload's name.
std::vector<Subject> subjects_in(const std::filesystem::path& plugin, std::span<const std::string> names,
                                 std::span<const std::string> assignments, Request& request);

/// `operand` is a workload's name, an experiment file, a plug-in, or PLUGIN:NAME. There is a subject for each
/// point that its parameters are swept over. `assignments` are KEY=VALUE, for those parameters only.
std::vector<Subject> read_subjects(const std::string& operand, std::span<const std::string> assignments,
                                   Request& request);

/// The same for an operand that may also be a folder, a group of experiments or a plug-in of several
/// workloads. There is a list for each file or workload.
std::vector<std::vector<Subject>> read_subject_lists(const std::string& operand,
                                                     std::span<const std::string> assignments,
                                                     Request& request);

/// The subjects in the [measure] of one file.
std::vector<Subject> subjects_of(ExperimentFile file, Request& request);

}  // namespace rib
