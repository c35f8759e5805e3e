#pragma once

#include "queueing/network_file.hpp"
#include "report/table.hpp"

namespace rib {

/// Solves the network for each of its populations, and prints the table and its notes. Returns the exit
/// status.
int print_solutions(const NetworkFile& file, Format format);

}  // namespace rib
