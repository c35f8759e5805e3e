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

/// The one thing that the search may ask of a machine.
class Canary {
 public:
  struct Times {
    double data_ns = 0;
    double code_ns = 0;
  };
  struct Reading {
    Times trashed;  ///< of one pass after the trashing
    Times flushed;  ///< the same with its lines flushed as well, so that it surely comes from memory
  };

  virtual ~Canary() = default;
  /// The canary makes `passes` before each trashing. A cache may favour lines that were used more than once.
  virtual Reading after(const Trashing& trashing, int passes) = 0;
};

/// Trashes at most `most_bytes`, and warns if that leaves the canary in a cache.
Conditions find_conditions(Canary& canary, std::uint64_t most_bytes);

/// Those that the store has for this machine, or else the user's cache. Otherwise they are measured now, and
/// kept in both.
Conditions conditions_for(BatchOptions& options);

}  // namespace rib
