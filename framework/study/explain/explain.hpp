#pragma once

// Why is a call slower when it is not warm, and where in its code?

#include <optional>
#include <string>
#include <vector>

#include "study/explain/after.hpp"
#include "study/explain/causes.hpp"
#include "study/explain/places.hpp"

namespace rib::explain {

/// The answer for one subject and phase.
struct Explanation {
  std::string title;
  std::string after;     ///< as in After
  std::string obstacle;  ///< why there is no answer; empty if there is one
  Causes causes;
  Estimate slowdown;
  trace::Footprint::Facts facts;
  Places places;          ///< of all phases together
  double lacking_ns = 0;  ///< if above 0, the budget sufficed only for the total, and this would do
  std::vector<std::string> flags;
  std::size_t phases = 1;

  [[nodiscard]] bool has_causes() const {
    return causes.finding == Causes::Finding::slower && lacking_ns == 0;
  }
};

struct Effort {
  double aim_ns = 2e9;        ///< what the first runs' samples should take
  double patience_ns = 10e9;  ///< until then, more runs follow while the intervals are wide
  double budget_ns = 60e9;    ///< what everything may take; a trace gets a third
  bool locates = true;        ///< whether the costliest functions and data are measured
};

/// What the lab is asked about one subject: a short survey that traces it, and then the arms that find the
/// causes.
class Inquiry {
 public:
  /// All but the effort must outlive it.
  Inquiry(Lab& lab, const Subject& subject, const After& after, Effort effort)
      : lab_(lab), subject_(subject), after_(after), effort_(effort) {}

  void ask();
  /// Adds a traced point, whose contrasts are the times of its arms.
  Lab::Handle add(const std::string& what, Protocol protocol, Goal goal);
  /// One for each phase.
  std::vector<Explanation> explanations();
  [[nodiscard]] const trace::Footprint& footprint() const { return footprint_; }

 private:
  Causes causes_of(Lab::Handle point, std::size_t phase);

  Lab& lab_;
  const Subject& subject_;
  const After& after_;
  Effort effort_;
  std::optional<Lab::Handle> survey_;
  std::optional<Lab::Handle> causes_;
  trace::Footprint footprint_;
  Places places_;
  std::size_t located_ = 0;
  double needed_ns_ = 1;  ///< a budget that would do
};

}  // namespace rib::explain
