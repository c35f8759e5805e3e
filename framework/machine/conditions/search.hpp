#pragma once

// Finding the conditions, and deciding whether kept ones still hold.

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "machine/conditions/conditions.hpp"
#include "machine/probe/search/machine.hpp"

namespace rib {

/// The one thing that the search may ask of a machine.
class Canary {
 public:
  static constexpr int few_samples = 3;
  static constexpr int usual_samples = 8;

  struct Times {
    double data_ns = 0;
    double code_ns = 0;  ///< 0 unless code was trashed
  };
  struct Reading {
    Times trashed;  ///< of one pass after the trashing
    Times flushed;  ///< the same with its lines flushed as well, so that it surely comes from memory
  };

  virtual ~Canary() = default;
  /// The canary makes `passes` before each trashing. A cache may favour lines that were used more than once.
  virtual Reading after(const Trashing& trashing, int passes, int samples) = 0;
  /// What the last cache is measured by.
  probe::Revisit revisit(std::uint64_t bytes, int samples);
};

struct FoundConditions : Conditions {
  bool is_cold = true;       ///< the cold amount leaves the canary in no cache
  bool is_doubtful = false;  ///< a lack of memory has ended the search
  bool is_new = true;
};

/// Trashes at most `most_bytes`.
FoundConditions find_conditions(Canary& canary, std::uint64_t most_bytes);
/// The first of the `kept` texts that holds sound conditions which still make the canary cold; or else new
/// ones.
FoundConditions choose_conditions(std::span<const std::string> kept, Canary& canary,
                                  std::uint64_t most_bytes);

std::string encode_conditions(const FoundConditions& conditions);
/// Nothing for a text that no search can have given.
std::optional<FoundConditions> decode_conditions(const std::string& text);

}  // namespace rib
