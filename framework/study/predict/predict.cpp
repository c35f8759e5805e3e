// The pairs that a prediction measures, and its answer. learning.cpp learns the portraits.

#include "study/predict/predict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/hash.hpp"
#include "plan/command.hpp"
#include "stats/flags.hpp"

namespace rib::prediction {
namespace {

/// A pair that is only measured gets as many short runs as fit into a time. To stop when its interval looks
/// narrow would favour lucky streaks.
constexpr RunLimits pair_limits{2, 64, 8e6};
constexpr double pair_patience_ns = 2e9;

}  // namespace

std::string Study::phase_name(const WorkloadType& type, std::size_t phase) {
  return type.declaration.phases.empty() ? "" : type.declaration.phases[phase];
}

Study::Study(Lab& lab, const std::vector<Side>& sides, const Options& options,
             std::span<const AnswerRecord> earlier)
    : lab_(lab), options_(options), sentinel_(sentinel_for(lab)) {
  if (learns()) {
    reaches_ = reaches_for(lab.conditions(), static_cast<std::uint64_t>(lab.machine().page_bytes),
                           options.up_to_bytes);
    gallery_ = std::move(galleries_in(earlier)[gallery_name(lab.machine(), options.awake)]);
  }
  for (const Side& side : sides) {
    if (side.is_victim && side.name == sentinel_.name)
      throw InputError("the victim is rib predict's own sentinel; give it another name");
    Portrait portrait{.name = side.name + side.distinction, .awake = options.awake};
    Point all;
    Hash sources;
    for (const Subject& member : side.members) {
      all.stages.push_back(member.stage);
      sources.add(member.stage.type->source).add(member.stage.type->record ? member.stage.type->build : 0);
      portrait.workloads.push_back(member.stage.type->name);
    }
    portrait.key = sources.add(all.key()).value();
    measured_.push_back({side, std::move(portrait)});
  }
}

Lab::Handle Study::add_beside(const Subject& subject, const Side& neighbour) {
  Point point{{subject.stage}};
  for (const Subject& member : neighbour.members) point.add_interferer(member.stage);
  point.protocol = paired_protocol({.before = Arm::Before::interference});
  Goal goal{.runs = lab_.runs(usual_runs) * direct_factor,
            .limits = {&subject == &sentinel_ ? sentinel_repeats : victim_repeats},
            .is_calibration = &subject == &sentinel_};
  if (!learns())
    goal = {.limits = lab_.options().repeats ? RunLimits() : pair_limits,
            .look = [] { return false; },
            .patience_ns = pair_patience_ns};
  return lab_.add(fmt::format("{} beside {}", subject.name, neighbour.name), subject.cpus, std::move(point),
                  goal);
}

void Study::add_pair(Measured& victim, std::size_t neighbour) {
  if (victim.side.is_victim && victim.obstacle.empty())
    victim.pairs[neighbour] = add_beside(victim.side.members.front(), measured_[neighbour].side);
}

// The guards slow a neighbour as it slows them, so its time beside them is not its warm time. A command has
// turns and no calls.
void Study::add_alone(Measured& one) {
  const auto is_program = [](const Subject& member) { return is_command(*member.stage.type); };
  if (!one.obstacle.empty() || std::ranges::any_of(one.side.members, is_program)) return;
  for (const Subject& member : one.side.members) {
    one.alone.push_back(lab_.add(member.name + " alone", member.cpus, {{member.stage}},
                                 {.runs = lab_.runs(usual_runs), .limits = {victim_repeats}, .warmup = 1}));
  }
}

void Study::plan() {
  if (learns()) {
    for (const Yardstick& yardstick : first_yardsticks(lab_, reaches_)) add_yardstick(yardstick);
  }
  for (std::size_t n = 0; n < measured_.size(); ++n) {
    if (!measured_[n].side.is_neighbour) continue;
    if (learns()) measured_[n].reading = add_beside(sentinel_, measured_[n].side);
    add_alone(measured_[n]);
    if (options_.way == Options::Way::cheapest) continue;
    for (Measured& victim : measured_) add_pair(victim, n);
  }
}

void Study::record_measurements(Measured& one) const {
  Portrait& portrait = one.portrait;
  portrait.warm_ns = one.alone.empty() ? unknown : 0;
  for (const Lab::Handle point : one.alone) {
    for (const PointSummary& phase : lab_.rows(point)) portrait.warm_ns += phase.ns.value;
  }
  if (!one.side.is_victim) return;
  const WorkloadType& type = *one.side.members.front().stage.type;
  for (std::size_t phase = 0; phase < type.phases().size(); ++phase) {
    for (const auto& [n, point] : one.pairs) {
      const PointSummary& row = lab_.rows(point)[phase];
      if (row.status != status::ok || !row.slowdown.known()) continue;
      portrait.measured.push_back({phase_name(type, phase), measured_[n].portrait.name,
                                   measured_[n].portrait.key, row.slowdown, row.interfere_ns.value,
                                   doubts_of(row)});
    }
  }
}

void Study::ask() {
  if (learns()) {
    learn();
  } else {
    plan();
    lab_.measure();
  }
  if (options_.way == Options::Way::cheapest) measure_cheap_pairs();
  is_complete_ = true;
}

std::vector<Pair> Study::pairs() {
  std::vector<std::size_t> places;
  for (Measured& one : measured_) {
    record_measurements(one);
    if (learns()) portray(one);
    places.push_back(gallery_.add(one.portrait));
  }
  const bool validates = options_.way == Options::Way::validate;
  const std::map<Gallery::Key, Pair> known = gallery_.pairs(lab_.machine().name, validates);
  const auto pair_of = [&](std::size_t v, std::size_t phase, std::size_t n) {
    const Measured& victim = measured_[v];
    const Measured& neighbour = measured_[n];
    const std::string name = phase_name(*victim.side.members.front().stage.type, phase);
    const PointSummary* const row =
        victim.pairs.contains(n) ? &lab_.rows(victim.pairs.at(n))[phase] : nullptr;
    const bool is_measured = row != nullptr && row->status == status::ok && row->slowdown.known();
    const bool is_inferred = !neighbour.portrait.as_neighbour.empty() &&
                             std::ranges::count(victim.portrait.as_victim, name, &VictimModel::phase) > 0;
    // What the store knew must not hide that something has failed now.
    Pair pair =
        is_measured || is_inferred ? known.at({places[v], name, places[n]}) : Pair{lab_.machine().name};
    pair.victim = victim_name(victim.portrait.name, name);
    pair.neighbour = neighbour.portrait.name;
    if (validates && !is_measured) pair.measured = {};
    if (row != nullptr) pair.reason = row->reason;
    if (pair.prediction.slowdown.known()) return pair;
    if (neighbour.reading && !lab_.rows(*neighbour.reading).front().reason.empty())
      pair.reason = lab_.rows(*neighbour.reading).front().reason;
    if (pair.reason.empty())
      pair.reason = !victim.obstacle.empty() ? victim.obstacle
                    : is_complete_           ? "its calls are too short for the timer"
                                             : std::string(not_measured);
    return pair;
  };
  std::vector<Pair> found;
  for (std::size_t v = 0; v < measured_.size(); ++v) {
    const Side& victim = measured_[v].side;
    for (std::size_t phase = 0;
         victim.is_victim && phase < victim.members.front().stage.type->phases().size(); ++phase) {
      for (std::size_t n = 0; n < measured_.size(); ++n) {
        if (measured_[n].side.is_neighbour) found.push_back(pair_of(v, phase, n));
      }
    }
  }
  return found;
}

// An interrupted study keeps no portraits, since they would take the place of better ones.
Findings Study::answer() {
  const std::vector<Pair> all = pairs();
  Findings findings = findings_of(all);
  findings.answers.front().subject = options_.subject;
  if (is_complete_)
    findings.answers.front().attachments[portraits_attachment] = encode_portraits(portraits());
  const auto is_predicted = [](const Pair& pair) { return pair.prediction.slowdown.known(); };
  findings.status = has_failures() || std::ranges::none_of(all, is_predicted) ? 1 : 0;
  return findings;
}

std::vector<Portrait> Study::portraits() const {
  std::vector<Portrait> all(measured_.size());
  std::ranges::transform(measured_, all.begin(), &Measured::portrait);
  return all;
}

// A neighbour need not be fit to be measured, so the failure of its trace does not count.
bool Study::has_failures() const {
  const auto has_failed = [&](Lab::Handle point) {
    return lab_.rows(point).front().status == status::failed;
  };
  return std::ranges::any_of(measured_, [&](const Measured& one) {
    return (one.side.is_victim && one.has_failed_alone) || (one.reading && has_failed(*one.reading)) ||
           std::ranges::any_of(one.observations, has_failed) ||
           std::ranges::any_of(one.pairs, [&](const auto& pair) { return has_failed(pair.second); });
  });
}

}  // namespace rib::prediction
