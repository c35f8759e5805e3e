// What a function says under each trasher: its slowdown, and the least amount at which that matters.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/units.hpp"
#include "stats/flags.hpp"
#include "study/explain/words.hpp"
#include "study/sensitivity/ladder.hpp"

namespace rib {
namespace {

/// A slowdown that waiting as long would cause too says nothing about the trasher's resource.
bool is_notable(const PointSummary& row) {
  return row.slowdown.value > notable_slowdown &&
         !is_mostly_waiting(row.slowdown.value, row.idle_slowdown.value);
}

/// The next amount, if there is one, must bear it out, so that one stray point is no onset.
const Rung* onset_of(const std::vector<Rung>& rungs) {
  for (std::size_t i = 0; i < rungs.size(); ++i) {
    const Estimate& slowdown = rungs[i].row.slowdown;
    const Rung& next = rungs[std::min(i + 1, rungs.size() - 1)];
    if (rungs[i].amount == 0 || !is_notable(rungs[i].row) || !is_notable(next.row)) continue;
    if (slowdown.low > 1) return &rungs[i];
  }
  return nullptr;
}

std::string describe_slowdown(const Estimate& slowdown) {
  return fmt::format("{:.2f} times", slowdown.value) +
         (slowdown.has_interval() ? fmt::format(" ({:.2f} to {:.2f})", slowdown.low, slowdown.high) : "");
}

std::string describe_waiting(const PointSummary& row) {
  if (!row.has(flag::waiting) && !row.has(flag::idle_exceeds)) return "";
  return fmt::format("; just waiting as long, {}, gives {:.2f}", format_ns(row.interfere_ns.value),
                     row.idle_slowdown.value);
}

class FunctionLadder : public Ladder {
 public:
  FunctionLadder(Lab& lab, Subject subject, const PerResource<Reach>& reaches)
      : Ladder(lab, std::move(subject), reaches) {
    constexpr std::uint64_t first_step = 8;
    for (std::size_t r = 0; r < resources.size(); ++r) {
      for (const std::uint64_t amount : reaches[r].first_amounts(first_step)) add_rung(r, amount);
    }
    for (const Condition condition : {Condition::lukewarm, Condition::cold}) add_condition(condition);
  }

  bool climb() override {
    bool has_added = false;
    for (std::size_t phase = 0; phase < subject_.stage.type->phases().size(); ++phase) {
      const Response known = response(phase);
      for (std::size_t r = 0; r < resources.size(); ++r) {
        for (const std::uint64_t amount :
             amounts_to_add(known.rungs[r], reaches_[r], r == data_resource ? ceiling_of(known) : 0))
          has_added |= add_rung(r, amount);
      }
    }
    return has_added;
  }

  void find_causes() override {
    if (response(0).conditions.contains(Condition::lukewarm))
      causes_.emplace(lab_, subject_, after_, explain::Effort{1.5e9, 3.5e9, 5e9, false}).ask();
  }

  std::vector<std::string> describe_rung(Sheet& sheet, const Rung& rung) const override {
    sheet.add({"", "time", Column::Unit::ns}, number_cell(rung.row.ns.value));
    sheet.add({"", "slowdown", Column::Unit::ratio}, rung.row.slowdown);
    sheet.add({"", "idle", Column::Unit::ratio}, number_cell(rung.row.idle_slowdown.value));
    return doubts_of(rung.row);
  }
  [[nodiscard]] Chart::Axis axis() const override { return {"slowdown", Column::Unit::ratio}; }
  [[nodiscard]] Chart::Dot dot_of(const Rung& rung) const override {
    return {rung.amount, rung.row.slowdown, rung.row.idle_slowdown.value};
  }
  [[nodiscard]] std::string obstacle(const Response& known, const Failure& worst) const override {
    return known.complete() ? "" : worst.reason.empty() ? "too few points gave a slowdown" : worst.reason;
  }

  std::vector<std::string> conclude(const Response& known, std::size_t phase, Sheet& row) override {
    for (const Condition condition : {Condition::lukewarm, Condition::cold}) {
      const Estimate slowdown = known.row_when(condition).slowdown;
      row.add(Field{fmt::format("{}_ns", name_of(condition))}, number_cell(known.warm_ns * slowdown.value));
      row.add(Field{fmt::format("{}_slowdown", name_of(condition))}, slowdown);
    }
    std::vector<std::string> lines = describe_response(known);
    const std::vector<explain::Explanation> found =
        causes_ ? causes_->explanations() : std::vector<explain::Explanation>();
    if (phase >= found.size() || !found[phase].obstacle.empty()) {
      lines.emplace_back(
          "The causes were not measured, and a trasher's name is none; rib explain finds them");
      return lines;
    }
    std::vector<std::string> causes = explain::describe_causes(found[phase]);
    causes.front().insert(0, "Why, when lukewarm? ");
    if (found[phase].facts.end != trace::End::complete)
      causes.emplace_back("The call was not traced to its end; rib explain says more.");
    lines.insert(lines.end(), causes.begin(), causes.end());
    return lines;
  }

 private:
  // A run's slowdown depends far more on when it was taken than on its samples. Code's largest amounts would
  // take most of the time.
  Lab::Handle add(const std::string& experiment, Stage trasher, std::optional<std::size_t> resource,
                  double /*quantum_ns*/) final {
    Point point{{subject_.stage}};
    point.add_interferer(std::move(trasher));
    return lab_.add(experiment, subject_.cpus, std::move(point),
                    {lab_.runs(6), {resource == code_resource ? 3U : 5U}});
  }

  /// The data's curve is flat while the last cache holds what the core has lost, and then rises to the cold
  /// time. Where --up-to leaves that unknown, the curve is followed that far.
  [[nodiscard]] double ceiling_of(const Response& known) const {
    const std::vector<Rung>& rungs = known.rungs[data_resource];
    const double further =
        known.row_when(Condition::cold).slowdown.value / known.row_when(Condition::lukewarm).slowdown.value;
    const auto core =
        std::ranges::find(rungs, static_cast<double>(reaches_[data_resource].core), &Rung::amount);
    return std::isnan(further) || core == rungs.end() ? never_ns : further * core->row.slowdown.value;
  }

  explain::After after_ = explain::After::of(Condition::lukewarm);
  std::optional<explain::Inquiry> causes_;
};

}  // namespace

std::vector<std::string> describe_response(const Response& response) {
  std::vector<std::string> lines = {fmt::format("{:<10}{}", "Warm:", format_ns(response.warm_ns))};
  for (const auto& [name, condition] :
       {std::pair("Lukewarm:", Condition::lukewarm), {"Cold:", Condition::cold}}) {
    const PointSummary row = response.row_when(condition);
    lines.push_back(!row.slowdown.known()
                        ? fmt::format("{:<10}not measured", name)
                        : fmt::format("{:<10}{}, {}{}", name,
                                      format_ns(response.warm_ns * row.slowdown.value),
                                      describe_slowdown(row.slowdown), describe_waiting(row)));
  }
  const std::size_t heading = lines.size();
  for (std::size_t r = 0; r < resources.size(); ++r) {
    if (const Rung* const onset = onset_of(response.rungs[r])) {
      lines.push_back(fmt::format("The {} trasher slows it from {}: {}{}", resources[r].name,
                                  format_amount(resources[r], onset->amount),
                                  describe_slowdown(onset->row.slowdown), describe_waiting(onset->row)));
    }
  }
  if (!response.rungs[0].back().row.slowdown.has_interval()) {
    lines.emplace_back("One run is too few to say what it is sensitive to");
  } else if (lines.size() == heading) {
    lines.push_back(fmt::format(
        "Not found sensitive: no trasher clearly slowed it by {:.0f}%, and by more than waiting does",
        100 * (notable_slowdown - 1)));
  }
  return lines;
}

std::unique_ptr<Ladder> ladder_of_function(Lab& lab, Subject subject, const PerResource<Reach>& reaches) {
  return std::make_unique<FunctionLadder>(lab, std::move(subject), reaches);
}

}  // namespace rib
