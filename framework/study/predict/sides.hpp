#pragma once

// Who is a victim, and who a neighbour.

#include <string>
#include <vector>

#include "study/subject.hpp"

namespace rib::prediction {

/// One or more subjects that run one after the other, and the parts that they play.
struct Side {
  std::string name;
  std::string distinction;
  std::vector<Subject> members;  ///< a victim has one
  bool is_victim = false;
  bool is_neighbour = false;
};

/// The victims, and then the neighbours. `neighbours` has a list for each file; taken `together`, each point
/// of one file joins each combination of the files before it.
std::vector<Side> sides_of(const std::vector<Subject>& victims,
                           const std::vector<std::vector<Subject>>& neighbours, bool together);
/// Each in both parts.
std::vector<Side> sides_of(const std::vector<std::vector<Subject>>& files);

}  // namespace rib::prediction
