#pragma once

#include <filesystem>
#include <rib/workload.hpp>
#include <vector>

#include "workloads/files/file_set.hpp"
#include "workloads/files/schedule.hpp"

namespace rib::files {

/// The parameters of the `files` workload, in the form in which they are used.
struct Job {
  static std::vector<Parameter> parameters();

  explicit Job(const Setup& setup);

  [[nodiscard]] Needs needs(Role role) const;
  /// Throws Skip unless every call's offset and length is a multiple of `bytes`.
  void require_alignment(std::uint64_t bytes) const;

  /// The most system calls that a pass of reading can take.
  [[nodiscard]] std::uint64_t reading_calls() const;

  std::vector<std::filesystem::path> existing;  ///< the user's files; without any, it makes its own
  Schedule writing;
  Schedule reading;
  FileSet::Options options;
  double cached;
  bool times_writing;
  bool interferes_by_writing;
};

}  // namespace rib::files
