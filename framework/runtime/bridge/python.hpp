#pragma once

// Workloads from the functions of a Python file. The runtime is preloaded into the user's own interpreter,
// and uses only the functions of its stable interface, so one build serves every version.

#include <string>
#include <vector>

#include "runtime/bridge/offer.hpp"

namespace rib::bridge {

/// Call it before the interpreter's `main`. When that imports `python_entry`, it runs `task`, and exits with
/// its status.
void enter_python(int (*task)());

/// Imports the file. Throws InputError with the traceback.
std::vector<Offer> offers_of_python(const std::string& file);
/// The interpreter and its modules; nothing in any other process.
std::vector<std::string> python_files();

}  // namespace rib::bridge
