#pragma once

// What interruptions cost a program, and what that comes to.

#include <span>
#include <string>
#include <vector>

#include "study/sensitivity/response.hpp"

namespace rib {

/// What a program loses at each turn that follows one kind of trashing.
struct Loss {
  double amount = 0;  ///< of a single trasher
  double quantum_ns = unknown;
  Estimate lost_ns;
  double idle_ns = unknown;       ///< after just waiting as long
  double turn_ns = unknown;       ///< the CPU time of a turn, with what it loses
  double interfere_ns = unknown;  ///< of the trashing
};

struct ProgramSensitivity {
  double warm_ns = unknown;
  PerResource<std::vector<Loss>> rungs;  ///< from the least amount upwards
  std::vector<Loss> lukewarm;            ///< from the shortest quantum upwards
  std::vector<Loss> cold;                ///< likewise
  bool had_one_cpu = false;
  bool uses_several_cpus = false;  ///< when it may
  bool ran_apart = false;          ///< its copies, one after another
};

/// The quantum at which the losses of one condition slow the program notably. Unknown if it surely loses at
/// none.
double critical_quantum_ns(std::span<const Loss> losses);

/// In plain words, a line each. It names no cause, since a trasher displaces several things.
std::vector<std::string> describe(const ProgramSensitivity& answer);

}  // namespace rib
