#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/embedded.hpp"
#include "plan/experiment_file.hpp"

namespace rib {

/// The files of experiments/, compiled in.
std::span<const EmbeddedFile> shipped_experiments();
std::vector<Source> shipped_sources();

/// The experiments that a command line names: files, folders of *.toml files, shipped names, or "all".
std::vector<Source> find_sources(std::span<const std::string> names);

}  // namespace rib
