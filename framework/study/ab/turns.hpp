#pragma once

// Functions and programs take turns in different ways. Each has a quick way, and a slower one that is nearer
// to real use, which checks the quick one and takes over if they disagree.

#include <memory>
#include <optional>
#include <span>

#include "study/ab/comparisons.hpp"
#include "study/lab.hpp"

namespace rib::ab {

/// The sides that take turns at one point of the sweep, in one condition.
struct Pairing {
  std::size_t point = 0;
  Condition condition = Condition::warm;
  std::size_t first_comparison = 0;  ///< those of the other phases follow it
  std::vector<std::size_t> sides;    ///< by arm, with the reference last
  std::optional<Lab::Handle> deciding;
  std::optional<Lab::Handle> checking;
};

class Turns {
 public:
  virtual ~Turns() = default;

  [[nodiscard]] virtual std::vector<Condition> usual_conditions() const = 0;
  /// Whatever must come before the subjects can take turns.
  virtual void prepare() = 0;
  /// Why that has left a side out.
  [[nodiscard]] virtual Failure failure_of(std::size_t /*side*/, std::size_t /*point*/) const { return {}; }
  /// What follows the reason.
  [[nodiscard]] virtual std::string_view advice_on_failure(const Pairing& /*pairing*/) const { return ""; }
  /// Completes the point and its goal, and adds them to the lab.
  virtual void add(Pairing& pairing, const std::string& experiment, std::uint64_t cpus, Point point,
                   Goal goal) = 0;
  /// Looks at the runs so far, and may change how the subjects take turns. Returns whether every pairing of
  /// the point must then begin again.
  virtual bool reconsider(Pairing& pairing) = 0;
  /// Adds to the results of one phase what the slower way says of them.
  virtual void qualify(const Pairing& pairing, std::span<Result> results) = 0;
  /// On how the subjects were compared.
  [[nodiscard]] virtual std::vector<std::string> sentences() const = 0;
};

/// They may change the stages of `sides`. All arguments must outlive the result.
std::unique_ptr<Turns> turns_of_functions(Lab& lab, std::vector<Side>& sides, const Question& question);
std::unique_ptr<Turns> turns_of_programs(Lab& lab, std::vector<Side>& sides, const Question& question);

/// The protocol has these three contrasts for each arm but the last.
inline RunRatios ratios_of(const Lab::Evidence& evidence, std::size_t arm) {
  return {evidence.contrasts.at(3 * arm), evidence.contrasts.at(3 * arm + 1),
          evidence.contrasts.at(3 * arm + 2)};
}

}  // namespace rib::ab
