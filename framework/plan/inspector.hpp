#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "base/child.hpp"
#include "base/files.hpp"
#include "build/record.hpp"
#include "plan/workload_type.hpp"

namespace rib {

/// How long users' code may show no progress before it counts as hung: a minute, or $RIB_HANG_LIMIT.
double hang_limit_ns();

/// A child process that loads one plug-in and answers questions about it. Whatever that code does, such as
/// printing, exiting, hanging or changing folder, cannot reach the supervisor. If the child is lost, a
/// question throws InputError with what became of it.
class Inspector {
 public:
  Inspector(const std::string& plugin, double patience_ns);

  struct Contents {
    std::vector<WorkloadType> types;
    build::Loaded loaded;
  };
  Contents contents();
  /// Throws what the workload's `needs` threw.
  Needs needs(const std::string& workload, const NeedsQuery& query);

 private:
  /// `doing` says what the plug-in is asked to do, for messages.
  std::string ask(const std::string& question, std::string_view doing);

  std::string plugin_;
  double patience_ns_;
  std::optional<Child> child_;
  FileDescriptor socket_;
  std::map<std::string, std::string> answers_;  ///< the recent ones, since a sweep repeats its questions
};

}  // namespace rib
