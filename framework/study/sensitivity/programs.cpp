// What does a program lose each time that other work takes its core, and from which quantum does that matter?

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

#include "base/units.hpp"
#include "runtime/lock_step.hpp"
#include "stats/flags.hpp"
#include "study/program.hpp"
#include "study/sensitivity/ladder.hpp"
#include "study/sensitivity/loss.hpp"

namespace rib {
namespace {

/// Each run holds hundreds of paired turns, so few are needed.
constexpr std::uint64_t program_runs = 3;
constexpr std::uint64_t most_program_runs = 10;
/// Further amounts and runs are measured as long as they fit into this time.
constexpr double program_aim_ns = 48e9;
/// A trasher and its idle control each take at most so many times as long as the program.
constexpr double most_trashing = 2;
/// A shorter program gets shorter turns, and no quantum is tried that would give fewer.
constexpr double fewest_turns = 32;
constexpr double shortest_turn_ns = 100e3;

/// With one significant digit.
double round_quantum_ns(double ns) {
  const double unit = std::pow(10, std::floor(std::log10(ns)));
  return std::round(ns / unit) * unit;
}

Loss loss_of(const Rung& rung) {
  const PointSummary& row = rung.row;
  return {.amount = rung.amount,
          .quantum_ns = rung.quantum_ns,
          .lost_ns = figure_of(row, CommandFigure::lost_ns_per_turn),
          .idle_ns = figure_of(row, CommandFigure::idle_ns_per_turn).value,
          .turn_ns = row.ns.value / figure_of(row, CommandFigure::turns).value,
          .interfere_ns = row.interfere_ns.value / figure_of(row, CommandFigure::interferences).value};
}

std::vector<Loss> losses_of(const std::vector<Rung>& rungs) {
  std::vector<Loss> losses(rungs.size());
  std::ranges::transform(rungs, losses.begin(), loss_of);
  std::erase_if(losses, [](const Loss& loss) { return !loss.lost_ns.known(); });
  return losses;
}

class ProgramLadder : public Ladder {
 public:
  ProgramLadder(Lab& lab, Subject subject, const PerResource<Reach>& reaches)
      : Ladder(lab, std::move(subject), reaches) {
    const std::optional<double> given_ns =
        invocation_of(*subject_.stage.type, subject_.stage.values, "/").quantum_ns;
    if (!given_ns)
      throw InputError("a program that is never stopped meets no interference; give its quantum as a time");
    quantum_ns_ = *given_ns;
    alone_ = add_trial(lab, subject_, "");
  }

  // Each step depends on the one before, so it takes them all at once.
  bool climb() override {
    trial_ = run_trial(lab_, alone_, subject_);
    if (!trial_.is_ok()) return false;
    const double longest_ns = round_quantum_ns(std::max(trial_.wall_ns / fewest_turns, shortest_turn_ns));
    if (text_of(subject_.stage, "quantum") == usual_quantum) quantum_ns_ = std::min(quantum_ns_, longest_ns);
    if (!can_take_turns()) return false;
    add_condition(Condition::cold, quantum_ns_);
    lab_.measure();
    // A longer turn may lose more, since a short one ends before the program has fetched all that it had.
    for (const auto& [condition, rungs] : response(0).conditions) {
      const double critical_ns = critical_quantum_ns(losses_of(rungs));
      if (critical_ns > 2 * quantum_ns_ && longest_ns >= 2 * quantum_ns_)
        add_condition(condition, std::min(round_quantum_ns(critical_ns), longest_ns));
    }
    lab_.measure();
    const std::vector<Lab::Handle> conditions = points();
    const double run_ns = spent_ns() / static_cast<double>(lab_.runs(program_runs));
    take_step(0);
    const double step_ns = take_step(1);
    if (lab_.options().runs || spent_ns() + step_ns < program_aim_ns) take_step(2);
    const double more =
        std::clamp<double>((program_aim_ns - spent_ns()) / run_ns, 0, most_program_runs - program_runs);
    for (const Lab::Handle point : conditions)
      lab_.want(point, lab_.runs(program_runs + static_cast<std::uint64_t>(std::fmax(more, 0))));
    lab_.measure();
    return false;
  }

  // The slowdown is that of the whole program, of which only some turns may follow the trashing. The loss at
  // each turn does not depend on how many did, and has the idle control's beside it.
  std::vector<std::string> describe_rung(Sheet& sheet, const Rung& rung) const override {
    const Loss loss = loss_of(rung);
    sheet.add({"", "quantum", Column::Unit::ns}, rung.quantum_ns);
    sheet.add({"", "lost at each turn", Column::Unit::ns}, loss.lost_ns);
    sheet.add({"", "by waiting", Column::Unit::ns}, number_cell(loss.idle_ns));
    sheet.add({"slowdown", "slowdown", Column::Unit::ratio}, rung.row.slowdown, "interval");
    std::vector<std::string> doubts = doubts_of(rung.row);
    for (const std::string_view told : {flag::waiting, flag::idle_exceeds, flag::speed_varied})
      std::erase(doubts, told);
    return doubts;
  }
  [[nodiscard]] Chart::Axis axis() const override { return {"lost at each turn", Column::Unit::ns}; }
  [[nodiscard]] Chart::Dot dot_of(const Rung& rung) const override {
    return {rung.amount, loss_of(rung).lost_ns, loss_of(rung).idle_ns};
  }

  [[nodiscard]] std::string obstacle(const Response& known, const Failure& worst) const override {
    if (!trial_.is_ok()) return trial_.failure.reason;
    if (worst.kind == Failure::Kind::failed) {
      return fmt::format("{}. It ran well alone, but {}{}", worst.reason, stopping_breaks,
                         are_apart() ? ". It can be measured only in whole runs, as by rib ab"
                                     : ", and runs its copies side by side");
    }
    const auto has_losses = [](const std::vector<Rung>& rungs) { return !losses_of(rungs).empty(); };
    if (std::ranges::any_of(known.rungs, has_losses) ||
        std::ranges::any_of(known.conditions | std::views::values, has_losses))
      return "";
    return !worst.reason.empty() ? worst.reason
                                 : fmt::format("it ends within its first turn of {}; give it more work",
                                               format_ns(quantum_ns_));
  }

  std::vector<std::string> conclude(const Response& known, std::size_t /*phase*/, Sheet& row) override {
    ProgramSensitivity found{.warm_ns = known.warm_ns,
                             .had_one_cpu = subject_.cpus <= 1,
                             .uses_several_cpus = trial_.uses_several_cpus(),
                             .ran_apart = are_apart()};
    std::ranges::transform(known.rungs, found.rungs.begin(), losses_of);
    for (const Condition condition : {Condition::lukewarm, Condition::cold}) {
      std::vector<Loss>& losses = condition == Condition::cold ? found.cold : found.lukewarm;
      if (known.conditions.contains(condition)) losses = losses_of(known.conditions.at(condition));
      row.add(Field{fmt::format("{}_lost_ns_per_turn", name_of(condition))},
              losses.empty() ? Estimate() : losses.front().lost_ns);
      row.add(Field{fmt::format("{}_quantum_ns", name_of(condition))},
              number_cell(critical_quantum_ns(losses)));
    }
    return describe(found);
  }

 private:
  Lab::Handle add(const std::string& experiment, Stage trasher, std::optional<std::size_t> /*resource*/,
                  double quantum_ns) override {
    constexpr double copies = 3;
    Point point{{subject_.stage}};
    Stage& own = point.stages.front();
    set_quantum(own, quantum_ns);
    if (invocation_of(*own.type, own.values, "/").every == 0) {
      const double trashing_ns = trasher.type->needs({trasher.values, Role::interfering}).call_ns;
      // At least one whole round must fit into the program.
      const double blocks = std::fmax(trial_.wall_ns / quantum_ns / sparse_block, 1);
      set_value(own, "every",
                std::min(every_for(trashing_ns, most_trashing * quantum_ns),
                         std::bit_floor(static_cast<std::uint64_t>(blocks))));
    }
    point.add_interferer(std::move(trasher));
    return lab_.add(experiment, subject_.cpus, std::move(point),
                    {lab_.runs(program_runs), program_limits, Costs{copies * trial_.wall_ns}});
  }

  [[nodiscard]] bool are_apart() const { return copies_of(subject_.stage) == Copies::apart; }
  [[nodiscard]] double spent_ns() const {
    double ns = 0;
    for (const Lab::Handle point : points()) ns += lab_.spent_ns(point);
    return ns;
  }

  /// Measures a first point. The copies may get in each other's way by what no trial shows, such as a port or
  /// a lock, and then run apart.
  bool can_take_turns() {
    const bool may_choose = copies_of(subject_.stage) != Copies::together && !are_apart();
    const auto try_with = [&](Copies copies) {
      if (may_choose) set_copies(subject_.stage, copies);
      if (!add_condition(Condition::lukewarm, quantum_ns_))
        add_rung(data_resource, top_of(data_resource), quantum_ns_);
      lab_.measure();
      return failure().kind != Failure::Kind::failed;
    };
    const bool is_well = try_with(trial_.writes_file ? Copies::apart : Copies::together);
    if (!may_choose || are_apart() ||
        (is_well && !lab_.rows(points().front()).front().has(flag::shared_file)))
      return is_well;
    return try_with(Copies::apart);
  }

  [[nodiscard]] std::uint64_t top_of(std::size_t resource) const {
    return std::min(reaches_[resource].core, reaches_[resource].most);
  }

  /// Step 0 clears the core's own share of each resource, and each further step is less. Returns what it
  /// took.
  double take_step(int step) {
    constexpr int halvings_in_a_step = 3;
    const double before_ns = spent_ns();
    for (std::size_t r = 0; r < resources.size(); ++r) {
      const std::uint64_t amount = top_of(r) >> (halvings_in_a_step * step);
      if (step == 0 || amount >= reaches_[r].least) add_rung(r, amount, quantum_ns_);
    }
    lab_.measure();
    return spent_ns() - before_ns;
  }

  Lab::Handle alone_ = 0;
  Trial trial_{{Failure::Kind::unmeasured, std::nullopt, std::string(not_measured)}};
  double quantum_ns_ = 0;
};

}  // namespace

std::unique_ptr<Ladder> ladder_of_program(Lab& lab, Subject subject, const PerResource<Reach>& reaches) {
  return std::make_unique<ProgramLadder>(lab, std::move(subject), reaches);
}

}  // namespace rib
