#pragma once

// The pairs of CPUs and of nodes that are worth measuring. If there are more than `most`, each distance in
// the topology gets an equal share of them. Tests pass a `synthetic` hwloc topology.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace rib {

struct CpuPair {
  int first = 0;
  int second = 0;
  std::string within;  ///< the smallest part of the machine that holds both, such as "core" or "l3"

  auto operator<=>(const CpuPair&) const = default;
};

std::vector<CpuPair> choose_cpu_pairs(std::span<const int> allowed, std::size_t most,
                                      const std::string& synthetic = {});

struct NodePair {
  int cpu_node = 0;
  int memory_node = 0;
  int cpu = 0;  ///< an allowed one of `cpu_node`

  auto operator<=>(const NodePair&) const = default;
};

/// A node is paired with itself too. There are none on a machine with one node.
std::vector<NodePair> choose_node_pairs(std::span<const int> allowed, std::size_t most,
                                        const std::string& synthetic = {});

}  // namespace rib
