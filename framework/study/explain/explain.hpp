#pragma once

// Why is a call slower when it is not warm, and where in its code?

#include <optional>
#include <string>
#include <vector>

#include "study/explain/after.hpp"
#include "study/explain/causes.hpp"
#include "study/explain/losses.hpp"

namespace rib::explain {

/// The answer for one subject and phase.
struct Explanation {
  std::string title;
  std::string after;     ///< as in After
  std::string obstacle;  ///< why there is no answer; empty if there is one
  Causes causes;
  Estimate slowdown;
  Losses losses;
  std::string not_sampled;  ///< why there are none, if they were looked for
  bool is_traced = true;
  trace::Footprint::Facts facts;
  Places places;          ///< of all phases together
  double lacking_ns = 0;  ///< if above 0, the budget sufficed only for the total, and this would do
  std::vector<std::string> flags;
  std::size_t phases = 1;

  [[nodiscard]] bool is_slower() const { return causes.finding == Causes::Finding::slower; }
  [[nodiscard]] bool has_causes() const { return is_slower() && lacking_ns == 0; }
};

struct Effort {
  double aim_ns = 2e9;           ///< what the samples of the first runs for the causes should take
  double patience_ns = 8e9;      ///< until then, more runs follow while the causes' intervals are wide
  double budget_ns = 60e9;       ///< what everything may take; a trace gets a third, and so does the sampling
  bool locates = true;           ///< whether the functions and the costliest data are measured
  bool needs_footprint = false;  ///< even of a call that has nothing to explain
};

/// What the lab is asked about one subject: whether it is slower at all, and if so its sampled stacks, its
/// trace, and the arms that find the causes.
class Inquiry {
 public:
  /// All but the effort must outlive it.
  Inquiry(Lab& lab, const Subject& subject, const After& after, Effort effort)
      : lab_(lab), subject_(subject), after_(after), effort_(effort) {}

  void ask();
  /// For a dry run.
  void foresee();
  /// One for each phase.
  std::vector<Explanation> explanations();
  [[nodiscard]] Table footprint_rows() {
    return footprint_table(places_, footprint_, names_, subject_.name + subject_.distinction);
  }

 private:
  /// Measures a point whose contrasts are the times of its arms, within what is left of the budget.
  void measure(std::optional<Lab::Handle>& point, const std::string& what, Protocol protocol, Goal goal);
  Lab::Handle add(const std::string& what, Protocol protocol, Goal goal);
  [[nodiscard]] Protocol traced(Protocol protocol) const;
  [[nodiscard]] double spent_ns() const;
  [[nodiscard]] bool is_measured(std::optional<Lab::Handle> point) const;
  bool in_each_phase(Lab::Handle point, bool (Causes::*holds)() const);
  void sample_stacks(const Costs& pair);
  void find_causes(const Costs& pair);
  Causes causes_of(Lab::Handle point, std::size_t phase);
  void add_losses(Explanation& explanation, std::size_t phase);

  Lab& lab_;
  const Subject& subject_;
  const After& after_;
  Effort effort_;
  std::optional<Lab::Handle> survey_;
  std::optional<Lab::Handle> timing_;
  std::optional<Lab::Handle> sampling_;
  std::optional<Lab::Handle> tracing_;
  std::optional<Lab::Handle> causes_;
  Names names_;
  trace::Footprint footprint_;
  Places places_;
  std::size_t located_ = 0;
  double needed_ns_ = 1;  ///< a budget that would do
};

}  // namespace rib::explain
