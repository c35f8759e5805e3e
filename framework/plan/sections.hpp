#pragma once

#include <vector>

#include "plan/experiment_file.hpp"

namespace rib {

/// Reads another kind of file with the syntax and messages of experiment files: first its top level, then
/// each table, and each element of an array of tables, under that table's name.
std::vector<Section> parse_sections(const Source& source);

}  // namespace rib
