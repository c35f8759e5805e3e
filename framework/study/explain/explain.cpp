#include "study/explain/explain.hpp"

#include <algorithm>
#include <cmath>

#include "stats/flags.hpp"
#include "stats/looks.hpp"

namespace rib::explain {
namespace {

constexpr std::size_t located_functions = 5;
constexpr std::size_t located_data = 3;
/// Of a run. Fewer would let one disturbed sample through.
constexpr std::uint64_t fewest_repeats = 3;
constexpr std::uint64_t most_repeats_in_a_run = 24;

std::vector<Place*> likely_costliest(std::vector<Place>& places, std::size_t count) {
  std::vector<Place*> chosen;
  chosen.reserve(places.size());
  for (Place& place : places) chosen.push_back(&place);
  rank(chosen);
  chosen.resize(std::min(count, chosen.size()));
  return chosen;
}

std::vector<Place*> places_to_locate(Places& places) {
  std::vector<Place*> chosen = likely_costliest(places.functions, located_functions);
  std::ranges::copy(likely_costliest(places.data, located_data), std::back_inserter(chosen));
  return chosen;
}

}  // namespace

// The trace is part of the first repeat, which is a warm-up.
Lab::Handle Inquiry::add(const std::string& what, Protocol protocol, Goal goal) {
  protocol.tracing_ns = std::min(effort_.budget_ns / 3, hang_limit_ns() / 2);
  protocol.traces_one_call = footprint_.facts.coverage == 1 && footprint_.facts.has_one_path;
  for (const Arm& arm : protocol.arms) protocol.contrasts.push_back({arm.name, "", Contrast::Kind::time});
  Point point = after_.point_for(subject_, lab_);
  point.protocol = std::move(protocol);
  goal.warmup = 1;
  goal.may_use_one_process = true;
  return lab_.add(subject_.name + " " + what + " " + after_.words, subject_.cpus, std::move(point),
                  std::move(goal));
}

void Inquiry::ask() {
  survey_ = add("surveyed", paired_protocol(after_.slowed_arm()), {1, {fewest_repeats}});
  lab_.measure();
  if (lab_.failure(*survey_).kind != Failure::Kind::none) return;
  footprint_ = trace::decode(lab_.notes(*survey_).footprint);
  places_ = places_of(footprint_);
  std::vector<Selection> selections;
  if (effort_.locates)
    std::ranges::transform(places_to_locate(places_), std::back_inserter(selections), &Place::selection);
  located_ = selections.size();
  const Protocol protocol = causes_protocol(after_.slowed_arm(), selections);

  const trace::Footprint::Facts& facts = footprint_.facts;
  const PointSummary& row = lab_.rows(*survey_).front();
  const auto repeats = static_cast<double>(row.samples + 1);
  const double pair_ns =
      (static_cast<double>(row.runs.front().circumstances.wall_ns) - facts.tracing_ns) / repeats;
  const double calls_ns = pair_ns - std::fmax(row.interfere_ns.value, 0);
  Costs costs{.setup_ns = lab_.spent_ns(*survey_) - repeats * pair_ns};
  if (facts.coverage == 1 && facts.has_one_path)
    costs.setup_ns -= facts.tracing_ns * (1 - 1 / static_cast<double>(facts.calls));
  for (const Arm& arm : protocol.arms)
    costs.repeat_ns += (arm.before != Arm::Before::nothing || arm.accompanied ? pair_ns : calls_ns) +
                       arm.levelling.rough_ns();
  const auto first_look = static_cast<double>(runs_at_look(0));
  needed_ns_ =
      1.5 * (lab_.spent_ns(*survey_) + costs.setup_ns + first_look * fewest_repeats * costs.repeat_ns);

  const auto in_each_phase = [this](bool (Causes::*holds)() const) {
    return [this, holds] {
      for (std::size_t phase = 0; phase < lab_.rows(*causes_).size(); ++phase) {
        if (!(causes_of(*causes_, phase).*holds)()) return false;
      }
      return true;
    };
  };
  causes_ = add("explained", protocol,
                {.limits = {fewest_repeats, most_repeats_in_a_run, effort_.aim_ns / first_look},
                 .costs = costs,
                 .look = in_each_phase(&Causes::is_precise),
                 .patience_ns = effort_.patience_ns - lab_.spent_ns(*survey_),
                 .says_something = in_each_phase(&Causes::is_decided),
                 .most_ns = effort_.budget_ns - lab_.spent_ns(*survey_)});
  lab_.measure();
}

Causes Inquiry::causes_of(Lab::Handle point, std::size_t phase) {
  const Lab::Evidence& evidence = lab_.evidence(point, phase);
  const std::vector<Arm> arms = lab_.protocol(point).arms;
  std::vector<ArmTimes> runs(evidence.contrasts.front().size());
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (std::size_t arm = 0; arm < arms.size(); ++arm)
      runs[run][arms[arm].name] = evidence.contrasts[arm][run];
  }
  const trace::Footprint::Facts& facts = footprint_.facts;
  const Traced traced{!footprint_.code.empty(),
                      facts.vector_bytes > 0 || facts.end != trace::End::complete || facts.system_calls > 0};
  return split(runs, located_, traced, runs.empty() ? 0 : evidence.arms.front().front().step_ns,
               1 - usual_error * lab_.share_of_error(point));
}

std::vector<Explanation> Inquiry::explanations() {
  if (!survey_) return {};
  // Without time for the causes, the survey still gives the total.
  const bool has_causes = causes_ && lab_.failure(*causes_).kind != Failure::Kind::unmeasured;
  const Lab::Handle point = has_causes ? *causes_ : *survey_;
  std::vector<Explanation> answers;
  for (const PointSummary& row : lab_.rows(point)) {
    const std::size_t phase = answers.size();
    Explanation& one = answers.emplace_back(Explanation{subject_.title(phase), after_.words});
    if (row.status != status::ok) {
      one.obstacle = row.status + ": " + row.reason;
      continue;
    }
    one.causes = causes_of(point, phase);
    one.slowdown = row.slowdown;
    one.facts = footprint_.facts;
    one.places = places_;
    one.lacking_ns = has_causes ? 0 : needed_ns_;
    one.flags = doubts_of(row);
    if (lab_.evidence(point, phase).is_from_one_process) {
      std::erase(one.flags, flag::one_run);
      one.flags.emplace_back(flag::one_process);
    }
    one.phases = lab_.rows(point).size();
    const std::vector<Place*> located = places_to_locate(one.places);
    for (std::size_t i = 0; i < located_; ++i) located[i]->extra_ns = one.causes.places_ns[i];
  }
  return answers;
}

}  // namespace rib::explain
