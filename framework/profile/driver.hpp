#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/recorder.hpp"

namespace rib::profile {

struct Request {
  std::vector<std::string> command;
  std::string store;
  std::optional<std::string> name;
  std::vector<std::string> counters;  ///< lists of events, which give the passes of `choices`
  Choices choices;
};

/// Runs the program, stores its profile, and ends as the program did.
int drive(const Request& request);

}  // namespace rib::profile
