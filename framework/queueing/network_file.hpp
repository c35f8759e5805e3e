#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "queueing/queueing.hpp"

namespace rib {

/// What `rib solve` reads.
struct NetworkFile {
  Network network;
  std::vector<std::uint64_t> populations;
};

/// Throws InputError, with the line and the remedy.
NetworkFile read_network_file(const std::filesystem::path& path);

}  // namespace rib
