#pragma once

// The experiments that `rib predict` writes for itself.

#include <string>
#include <vector>

#include "cli/study.hpp"

namespace rib {

/// A victim or a neighbour: a file of which only the measured workload counts.
struct Party {
  std::string name;
  ExperimentFile file;
};

/// Neighbours that run one after the other between two calls of the victim.
struct Company {
  std::string name;
  std::vector<const Party*> members;
};

/// The experiments, in the order in which each run takes them.
struct Design {
  std::vector<Party> victims;
  std::vector<Party> neighbours;
  std::vector<Company> companies;
  bool validates = false;

  /// Reads the victims from the first operand, and the neighbours from the others.
  void read(const Cpu& cpu, const Arguments& arguments);
  [[nodiscard]] std::vector<ExperimentFile> files(const Cpu& cpu, const Ladder& ladder) const;
  /// Where a victim's experiments begin.
  [[nodiscard]] std::size_t start_of(std::size_t victim) const {
    return resources.size() + companies.size() +
           victim * (resources.size() + (validates ? companies.size() : 0));
  }
};

}  // namespace rib
