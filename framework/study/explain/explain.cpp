#include "study/explain/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "plan/rewarming.hpp"
#include "stats/flags.hpp"
#include "stats/looks.hpp"

namespace rib::explain {
namespace {

constexpr std::size_t located_data = 3;
/// Of a run. Fewer would let one disturbed sample through.
constexpr std::uint64_t fewest_repeats = 3;
constexpr std::uint64_t most_repeats_in_a_run = 24;

constexpr std::uint64_t sampled_runs = 12;

std::vector<Place*> data_to_locate(Places& places) {
  std::vector<Place*> chosen;
  chosen.reserve(places.data.size());
  for (Place& place : places.data) chosen.push_back(&place);
  rank(chosen);
  chosen.resize(std::min(located_data, chosen.size()));
  return chosen;
}

/// What a pair of calls takes by the wall clock, from a point's only run. `call_ns` is one warm call.
Costs costs_of_pair(const PointSummary& row, double spent_ns) {
  const Circumstances& run = row.runs.front().circumstances;
  const auto repeats = static_cast<double>(row.samples + 1);
  const double pair_ns = static_cast<double>(run.wall_ns) / repeats;
  return {
      .repeat_ns = pair_ns,
      .call_ns = (pair_ns - std::fmax(row.interfere_ns.value, 0)) / static_cast<double>(run.rewarm_calls + 2),
      .setup_ns = spent_ns - repeats * pair_ns};
}

std::string reason_of(trace::Hindrance hindrance) {
  switch (hindrance) {
    case trace::Hindrance::none:
      break;
    case trace::Hindrance::uses_signal:
      return "it handles or blocks the signal SIGRTMAX-4, which the sampling timer needs";
    case trace::Hindrance::no_timer:
      return "the system gave no timer; see ulimit -i";
    case trace::Hindrance::ends_waits:
      return "the sampling timer's signal would end its waits early";
    case trace::Hindrance::own_time:
      return "the time that it reports is not that of its timed code, as with UseManualTime";
  }
  return "";
}

}  // namespace

Lab::Handle Inquiry::add(const std::string& what, Protocol protocol, Goal goal) {
  for (const Arm& arm : protocol.arms) protocol.contrasts.push_back({arm.name, "", Contrast::Kind::time});
  Point point = after_.point_for(subject_, lab_);
  point.protocol = std::move(protocol);
  goal.warmup = 1;
  goal.may_use_one_process = true;
  goal.most_ns = std::min(goal.most_ns, effort_.budget_ns - spent_ns());
  return lab_.add(subject_.name + " " + what + " " + after_.words, subject_.cpus, std::move(point),
                  std::move(goal));
}

void Inquiry::measure(std::optional<Lab::Handle>& point, const std::string& what, Protocol protocol,
                      Goal goal) {
  point = add(what, std::move(protocol), std::move(goal));
  lab_.measure();
}

// The trace is part of the first repeat, which is a warm-up.
Protocol Inquiry::traced(Protocol protocol) const {
  protocol.tracing_ns = std::min(effort_.budget_ns / 3, hang_limit_ns() / 2);
  protocol.traces_one_call = footprint_.facts.coverage == 1 && footprint_.facts.has_one_path;
  return protocol;
}

double Inquiry::spent_ns() const {
  double ns = 0;
  for (const auto& point : {survey_, timing_, sampling_, tracing_}) ns += point ? lab_.spent_ns(*point) : 0;
  return ns;
}

bool Inquiry::is_measured(std::optional<Lab::Handle> point) const {
  return point && lab_.failure(*point).kind != Failure::Kind::unmeasured;
}

bool Inquiry::in_each_phase(Lab::Handle point, bool (Causes::*holds)() const) {
  for (std::size_t phase = 0; phase < lab_.rows(point).size(); ++phase) {
    if (!(causes_of(point, phase).*holds)()) return false;
  }
  return true;
}

void Inquiry::foresee() {
  add("explained", traced(causes_protocol(after_.slowed_arm(), {})), {.limits = {6}});
}

void Inquiry::ask() {
  const auto is_well = [&](Lab::Handle point) { return lab_.failure(point).kind == Failure::Kind::none; };
  const Protocol paired = paired_protocol(after_.slowed_arm());
  measure(survey_, "surveyed", paired, {1, {fewest_repeats}});
  if (!is_well(*survey_)) return;
  const Costs pair = costs_of_pair(lab_.rows(*survey_).front(), lab_.spent_ns(*survey_));

  // A trace may take many seconds, so it waits until there is something to explain.
  measure(timing_, "timed", paired,
          {.limits = {fewest_repeats, most_repeats_in_a_run, effort_.aim_ns / 25},
           .costs = pair,
           .look = [this] { return in_each_phase(*timing_, &Causes::is_clear); },
           .patience_ns = effort_.patience_ns / 3,
           .most_ns = effort_.budget_ns / 6});
  if (is_measured(timing_) && !is_well(*timing_)) return;
  const bool is_no_slower = is_measured(timing_) && in_each_phase(*timing_, &Causes::is_nothing);
  if (is_no_slower && !effort_.needs_footprint) return;
  if (!is_no_slower && effort_.locates) sample_stacks(pair);

  measure(tracing_, "traced", traced(paired), {1, {1}});
  if (!is_well(*tracing_)) return;
  footprint_ = trace::decode(lab_.notes(*tracing_).footprint);
  places_ = places_of(footprint_, names_);
  if (!is_no_slower) find_causes(pair);
}

void Inquiry::sample_stacks(const Costs& pair) {
  constexpr double usual_ns = 4e9;
  constexpr double fewest_calls = 1200;
  const PointSummary& row = lab_.rows(*survey_).front();
  const double calls_ns = std::fmax(row.interfere_ns.value, 0) + row.ns.value +
                          2 * (pair.call_ns + Rewarming::blind_ns(pair.call_ns));
  const double most_ns = effort_.budget_ns / 3;
  const double run_ns = std::min(std::max(usual_ns, fewest_calls * calls_ns), most_ns) / sampled_runs;
  // A run needs several of the timed calls, by which the timer is aimed.
  Protocol protocol = paired_protocol(after_.slowed_arm());
  protocol.sampled_calls = static_cast<std::uint64_t>(std::clamp(run_ns / (8 * calls_ns), 2.0, 8.0));
  Costs costs = pair;
  costs.repeat_ns = static_cast<double>(protocol.sampled_calls + 1) * calls_ns;
  measure(sampling_, "sampled", protocol,
          {.runs = lab_.runs(sampled_runs),
           .limits = {fewest_repeats, 1000, run_ns},
           .costs = costs,
           .patience_ns = most_ns / 2,
           .most_ns = most_ns});
}

void Inquiry::find_causes(const Costs& pair) {
  std::vector<Selection> selections;
  if (effort_.locates)
    std::ranges::transform(data_to_locate(places_), std::back_inserter(selections), &Place::selection);
  located_ = selections.size();
  const Protocol protocol = traced(causes_protocol(after_.slowed_arm(), selections));

  const trace::Footprint::Facts& facts = footprint_.facts;
  const double calls_ns = pair.repeat_ns - std::fmax(lab_.rows(*survey_).front().interfere_ns.value, 0);
  Costs costs{.setup_ns = pair.setup_ns +
                          facts.tracing_ns / static_cast<double>(protocol.traces_one_call ? facts.calls : 1)};
  for (const Arm& arm : protocol.arms)
    costs.repeat_ns += (arm.before != Arm::Before::nothing || arm.accompanied ? pair.repeat_ns : calls_ns) +
                       arm.levelling.rough_ns();
  const auto first_look = static_cast<double>(runs_at_look(0));
  needed_ns_ = 2 * (spent_ns() + costs.setup_ns + first_look * fewest_repeats * costs.repeat_ns);
  measure(causes_, "explained", protocol,
          {.limits = {fewest_repeats, most_repeats_in_a_run, effort_.aim_ns / first_look},
           .costs = costs,
           .look = [this] { return in_each_phase(*causes_, &Causes::is_precise); },
           .patience_ns = effort_.patience_ns - spent_ns() + (sampling_ ? lab_.spent_ns(*sampling_) : 0),
           .says_something = [this] { return in_each_phase(*causes_, &Causes::is_decided); }});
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

void Inquiry::add_losses(Explanation& explanation, std::size_t phase) {
  if (!is_measured(sampling_)) {
    explanation.not_sampled = "there was no time to sample it; give rib explain a larger --budget";
    return;
  }
  if (const Failure failure = lab_.failure(*sampling_); failure.kind != Failure::Kind::none) {
    explanation.not_sampled = "it failed while a timer's signal sampled it: " + failure.reason;
    return;
  }
  const Lab::Evidence& evidence = lab_.evidence(*sampling_, phase);
  const std::size_t stretches = evidence.is_from_one_process ? evidence.contrasts.front().size() : 1;
  std::vector<SampledRun> runs;
  std::uint64_t calls = 0;
  for (const std::string& bytes : lab_.notes(*sampling_).stacks) {
    const trace::Stacks stacks = trace::decode_stacks(bytes);
    explanation.not_sampled = reason_of(stacks.hindrance);
    if (!explanation.not_sampled.empty()) return;
    calls += stacks.calls / 2;
    const std::vector<NamedHit> hits = named_hits(stacks, phase, names_);
    const auto edge = [&](std::size_t stretch) {
      return hits.begin() + static_cast<std::ptrdiff_t>(stretch * hits.size() / stretches);
    };
    for (std::size_t i = 0; i < stretches; ++i) runs.emplace_back(edge(i), edge(i + 1));
  }
  Losses& losses = explanation.losses = losses_of(runs, explanation.causes.total_ns.value);
  if (explanation.is_traced && footprint_.facts.end == trace::End::complete)
    add_extents(losses, footprint_, names_);
  if (!losses.functions.empty()) return;
  explanation.not_sampled =
      losses.slowed_hits >= Losses::fewest_slowed_hits ? "the runs that sampled it showed no slowdown"
      : calls < 4 * Losses::fewest_slowed_hits
          ? fmt::format("only {} were sampled; give rib explain more --repeats or a larger --budget",
                        counted(calls, "call"))
          : fmt::format(
                "the timer found it running in only {} of {} tries. It is too short to be hit, or other "
                "programs use its CPU",
                losses.slowed_hits, calls);
}

std::vector<Explanation> Inquiry::explanations() {
  if (!survey_) return {};
  // Without time for the causes, an earlier point still gives the total. A failure while sampling costs only
  // the functions.
  const bool has_causes = is_measured(causes_);
  const bool is_traced = is_measured(tracing_);
  const Lab::Handle point = has_causes                                                         ? *causes_
                            : is_traced && lab_.failure(*tracing_).kind != Failure::Kind::none ? *tracing_
                            : is_measured(timing_)                                             ? *timing_
                                                                                               : *survey_;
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
    // The causes' runs have few samples of each arm. If they leave even the total in doubt, the sampled runs
    // may not.
    if (!one.causes.is_clear() && has_causes && sampling_ &&
        lab_.failure(*sampling_).kind == Failure::Kind::none && causes_of(*sampling_, phase).is_clear()) {
      one.causes = causes_of(*sampling_, phase);
      one.slowdown = lab_.rows(*sampling_)[phase].slowdown;
    }
    one.is_traced = is_traced;
    one.facts = footprint_.facts;
    one.places = places_;
    one.lacking_ns = has_causes ? 0 : std::max(needed_ns_, effort_.budget_ns);
    one.flags = doubts_of(row);
    if (lab_.evidence(point, phase).is_from_one_process) {
      std::erase(one.flags, flag::one_run);
      one.flags.emplace_back(flag::one_process);
    }
    one.phases = lab_.rows(point).size();
    const std::vector<Place*> located = data_to_locate(one.places);
    for (std::size_t i = 0; i < located_; ++i) located[i]->extra_ns = one.causes.places_ns[i];
    if (one.is_slower() && effort_.locates) add_losses(one, phase);
  }
  return answers;
}

}  // namespace rib::explain
