#pragma once

// Splits a slowdown into causes. A slowed call and a warm one take the same levelling step, and the gap
// between them is measured. Each step levels one resource more, so what it takes from the gap is that
// resource's doing. Whatever a step costs by itself, it costs on both sides.

#include <array>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "plan/protocol.hpp"
#include "stats/statistics.hpp"

namespace rib::explain {

enum class Cause : std::size_t { data, code, translations, branches, vector_units, other };
inline constexpr std::array<std::string_view, 6> cause_names = {"data",     "code",         "translations",
                                                                "branches", "vector-units", "other"};

/// The time of each arm in one run, in nanoseconds, by the arm's name.
using ArmTimes = std::map<std::string, double, std::less<>>;

/// The slowed call and the warm one, both sides of every step, and for each of `places` a slowed arm that
/// restores all but it. `slowed` says what happens before the first.
Protocol causes_protocol(const Arm& slowed, std::span<const Selection> places);

/// Whether an intervention has shown that this much time is there.
inline bool is_shown(const Estimate& extra_ns) { return extra_ns.low > 0; }

struct Causes {
  enum class Finding {
    slower,
    nothing,  ///< it is no slower, or by too little to split
    unclear,  ///< the total's interval allows either
  };

  /// A cause is named from this share.
  static constexpr double named_share = 0.05;

  Finding finding = Finding::unclear;
  double warm_ns = unknown;
  Estimate total_ns;
  std::array<Estimate, cause_names.size()> extra_ns;  ///< unknown where no intervention was possible
  std::array<double, cause_names.size()> shares{};    ///< clipped at 0; they add up to 1
  Estimate targets_ns;                                ///< the part of `branches` that their targets make
  Estimate learnt_ns;  ///< what the warm call loses when only the predictor's learning is displaced
  std::vector<Estimate> places_ns;

  [[nodiscard]] const Estimate& extra_of(Cause cause) const {
    return extra_ns[static_cast<std::size_t>(cause)];
  }
  [[nodiscard]] double share_of(Cause cause) const { return shares[static_cast<std::size_t>(cause)]; }
  /// Those besides `other` that were shown and have at least this share, the largest first.
  [[nodiscard]] std::vector<Cause> shown(double least_share = named_share) const;
  /// The share of all that is not named.
  [[nodiscard]] double not_told_apart() const;
  [[nodiscard]] bool is_nothing() const { return finding == Finding::nothing; }
  [[nodiscard]] bool is_clear() const { return finding != Finding::unclear; }
  /// Whether the intervals are so narrow that more runs would tell little.
  [[nodiscard]] bool is_precise() const;
  /// Whether there is surely nothing to explain, or the largest part is surely there.
  [[nodiscard]] bool is_decided() const;
};

/// What the trace rules out.
struct Traced {
  bool has_footprint = true;  ///< without one nothing was restored, so data and translations stay in `other`
  bool may_use_vectors = true;
};

/// The intervals come from the spread between `runs`.
Causes split(std::span<const ArmTimes> measured, std::size_t places, Traced traced, double step_ns,
             double confidence = 1 - usual_error);

}  // namespace rib::explain
