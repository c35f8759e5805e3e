#pragma once

// What `lukewarm`, `cold` and the size "LLC" mean on this machine. They are found by watching a canary, a
// little data and code, so that none depends on the last cache that the machine declares.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "run/batch.hpp"

namespace rib {

enum class Condition { warm, lukewarm, cold };

std::string_view name_of(Condition condition);

/// The amounts of the workload `all-chains`.
struct Trashing {
  std::uint64_t code_bytes = 0;
  std::uint64_t pages = 0;
  std::uint64_t branches = 0;
  std::uint64_t data_bytes = 0;

  [[nodiscard]] std::map<std::string, Value> parameters() const {
    return {{"code", code_bytes}, {"pages", pages}, {"branches", branches}, {"data", data_bytes}};
  }
};

struct Conditions {
  std::uint64_t llc_bytes = 0;
  std::uint64_t core_bytes = 0;  ///< so much data clears the core's own caches
  std::uint64_t cold_bytes = 0;  ///< and so much clears them all

  /// Nothing for `warm`.
  [[nodiscard]] Trashing trashing(Condition condition) const;
};

/// Those that the store has for this machine, or else the user's cache, if they pass a check. Otherwise they
/// are measured now, and kept in both unless they are doubtful. Later calls with these `options` give the
/// same.
Conditions conditions_for(BatchOptions& options);

}  // namespace rib
