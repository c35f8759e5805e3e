#pragma once

// What does sharing cost a function inside the real, running program?

#include <string>
#include <vector>

#include "watch/watcher.hpp"

namespace rib::watch {

struct Question {
  std::vector<std::string> names;
  std::vector<std::string> command;
  Effort effort;
};

/// Runs the program, gives and stores the answer as soon as it is settled, and ends as the program does.
int drive(const Question& question, BatchOptions options, const Output& output);

}  // namespace rib::watch
