#include "study/predict/predict.hpp"

#include <fmt/format.h>

#include <set>

#include "base/hash.hpp"
#include "base/units.hpp"
#include "plan/command.hpp"
#include "runtime/trace/footprint.hpp"
#include "stats/curve.hpp"
#include "stats/flags.hpp"
#include "stats/precision.hpp"

namespace rib::prediction {
namespace {

constexpr std::uint64_t victim_repeats = 8;
constexpr std::uint64_t sentinel_repeats = 3;
/// A victim's model is an average over many yardsticks, but a disturbance or a pair is one point, and needs
/// more runs.
constexpr std::uint64_t direct_factor = 4;
/// In each round every point gets its share of the runs, so that all meet the same drift.
constexpr std::uint64_t most_rounds = 5;
constexpr double longest_trace_ns = 2e9;
/// A pair that is only measured gets as many short runs as fit into a time. To stop when its interval looks
/// narrow would favour lucky streaks.
constexpr RunLimits pair_limits{2, 64, 8e6};
constexpr double pair_patience_ns = 2e9;

Subject sentinel_for(Lab& lab) {
  const std::map<std::string, std::string> parameters = {{"L1d", "l1"}, {"L1i", "l1i"}, {"L2", "l2"}};
  std::map<std::string, Value> sizes;
  for (const Cache& cache : lab.request().batch.cpu.caches) {
    if (parameters.contains(cache.name)) sizes[parameters.at(cache.name)] = cache.bytes;
  }
  return {"The sentinel", "", lab.built_in("sentinel", sizes)};
}

std::string phase_name(const WorkloadType& type, std::size_t phase) {
  return type.declaration.phases.empty() ? "" : type.declaration.phases[phase];
}

/// Adds the lines that lie in a file, which another process would find at the same place.
void add_footprint(const trace::Footprint& footprint, Portrait& portrait) {
  constexpr std::uint64_t page_bytes = 4096;
  std::set<std::uint32_t> placed(portrait.code_lines.begin(), portrait.code_lines.end());
  std::set<std::uint64_t> code_lines;
  std::set<std::uint64_t> pages;
  for (const trace::Instruction& instruction : footprint.code) {
    if (!code_lines.insert(instruction.address / trace::line_bytes).second) continue;
    pages.insert(instruction.address / page_bytes);
    if (const trace::LoadedFile* const file = footprint.file_at(instruction.address)) {
      const std::uint64_t line = (instruction.address - file->bias) / trace::line_bytes;
      placed.insert(static_cast<std::uint32_t>(Hash().add(file->path).value() + line));
    } else {
      ++portrait.generated_lines;
    }
  }
  for (const trace::DataLine& line : footprint.data) pages.insert(line.address / page_bytes);
  portrait.code_lines.assign(placed.begin(), placed.end());
  portrait.amounts[data_resource] += static_cast<double>(footprint.data.size() * trace::line_bytes);
  portrait.amounts[code_resource] += static_cast<double>(code_lines.size() * trace::line_bytes);
  portrait.amounts[tlb_resource] += static_cast<double>(pages.size());
}

}  // namespace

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

// A trace holds only the timed segments, but a neighbour runs all of its call. Beside the guards it is slower
// than alone, so only a far longer call shows untimed work.
bool Study::Measured::is_traced_whole(const Disturbance& disturbance) const {
  constexpr double most_slowdown = 5;
  constexpr double negligible_ns = 50e3;
  return has_whole_footprint && disturbance.ns < most_slowdown * timed_ns + negligible_ns;
}

// It is also a victim's first run, so that one which crashes or hangs does so only once.
void Study::trace(Measured& one) {
  one.has_whole_footprint = true;
  for (const Subject& member : one.side.members) {
    if (is_command(*member.stage.type)) {
      one.has_whole_footprint = false;
      continue;
    }
    Point point{{member.stage}};
    point.protocol = {.arms = {{std::string(arm::measured)}},
                      .orders = {{0}},
                      .tracing_ns = longest_trace_ns,
                      .traces_one_call = true};
    const std::string name =
        fmt::format("{} traced as {}", member.name, one.side.is_victim ? "a victim" : one.portrait.name);
    const Lab::Handle handle =
        lab_.add(name, member.cpus, std::move(point), {.runs = 1, .warmup = 1, .is_calibration = true});
    lab_.measure();
    const PointSummary& row = lab_.rows(handle).front();
    if (row.status != status::ok) {
      one.obstacle = row.reason;
      one.has_failed_alone = row.status == status::failed;
      one.has_whole_footprint = false;
      continue;
    }
    for (const PointSummary& phase : lab_.rows(handle)) one.timed_ns += phase.ns.value;
    const trace::Footprint footprint = trace::decode(lab_.notes(handle).footprint);
    add_footprint(footprint, one.portrait);
    one.has_whole_footprint &=
        footprint.facts.end == trace::End::complete && footprint.facts.system_calls == 0;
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

Lab::Handle Study::add_beside(const Subject& subject, const Yardstick& yardstick) {
  Point point{{subject.stage}};
  if (yardstick.stage) point.add_interferer(*yardstick.stage);
  point.protocol = paired_protocol({.before = yardstick.stage ? Arm::Before::interference : Arm::Before::spin,
                                    .spin_ns = yardstick.wait_ns});
  const std::string treatment = yardstick.stage ? "under the yardstick " + yardstick.stage->type->name
                                                : "after waiting " + format_ns(yardstick.wait_ns);
  return lab_.add(subject.name + " " + treatment, subject.cpus, std::move(point),
                  {.runs = lab_.runs(usual_runs),
                   .limits = {&subject == &sentinel_ ? sentinel_repeats : victim_repeats},
                   .is_calibration = true});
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

void Study::add_yardstick(const Yardstick& yardstick) {
  yardsticks_.push_back(yardstick);
  calibration_.push_back(add_beside(sentinel_, yardstick));
  for (Measured& one : measured_) {
    if (one.side.is_victim && one.obstacle.empty())
      one.observations.push_back(add_beside(one.side.members.front(), yardstick));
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

// The large amounts are the dear ones, so the data goes past the core's caches only for a neighbour that may.
bool Study::extend_yardsticks() {
  Disturbance most;
  std::uint64_t top = 0;
  for (std::size_t y = 0; y < yardsticks_.size(); ++y) {
    if (yardsticks_[y].resource != data_resource) continue;
    top = yardsticks_[y].amount;
    most = disturbance_at(calibration_[y]).value_or(Disturbance());
  }
  const std::optional<std::uint64_t> next = reaches_[data_resource].above(top);
  const auto may_go_further = [&](const Measured& one) {
    const std::optional<Disturbance> disturbance = one.reading ? disturbance_at(*one.reading) : std::nullopt;
    return disturbance && disturbance->ns > most.ns &&
           (!one.is_traced_whole(*disturbance) ||
            one.portrait.amounts[data_resource] > static_cast<double>(top));
  };
  if (!next || std::ranges::none_of(measured_, may_go_further)) return false;
  add_yardstick(trasher_yardstick(lab_, data_resource, *next));
  return true;
}

void Study::measure(std::uint64_t runs, std::uint64_t direct_runs) {
  for (const Lab::Handle point : calibration_) lab_.want(point, runs);
  for (const Measured& one : measured_) {
    for (const Lab::Handle point : one.observations) lab_.want(point, runs);
    for (const Lab::Handle point : one.alone) lab_.want(point, runs);
    if (one.reading) lab_.want(*one.reading, direct_runs);
    for (const auto& [neighbour, point] : one.pairs) lab_.want(point, direct_runs);
  }
  lab_.measure();
}

std::optional<Disturbance> Study::disturbance_at(Lab::Handle point) const {
  const std::span<const PointSummary> rows = lab_.rows(point);
  Disturbance disturbance{.ns = rows.front().interfere_ns.value / guards.size()};
  for (std::size_t g = 0; g < guards.size(); ++g) {
    const auto row = std::ranges::find(rows, guards[g].phase, &PointSummary::phase);
    if (row == rows.end() || row->status != status::ok || !row->slowdown.known()) return std::nullopt;
    disturbance.losses[g] = row->slowdown.value - 1;
    disturbance.errors[g] = standard_error_of_slowdown(*row);
  }
  return disturbance;
}

/// The amount of one trasher that alone does as much to the guards of its resource.
double Study::equivalent_amount(const Disturbance& disturbance, std::size_t resource) const {
  constexpr PerResource<std::string_view> guarded = {"data", "code", "translations", "branches"};
  const auto harm_of = [&](const Disturbance& one) {
    double harm = 0;
    for (std::size_t g = 0; g < guards.size(); ++g)
      harm += guards[g].resource == guarded[resource] ? std::log1p(one.losses[g]) : 0;
    return harm;
  };
  std::vector<Curve::Knot> knots = {{0, 0}};
  for (std::size_t y = 0; y < yardsticks_.size(); ++y) {
    const std::optional<Disturbance> own =
        yardsticks_[y].resource == resource ? disturbance_at(calibration_[y]) : std::nullopt;
    if (own && harm_of(*own) > knots.back().x)
      knots.push_back({harm_of(*own), static_cast<double>(yardsticks_[y].amount)});
  }
  return Curve(std::move(knots), Curve::Axis::linear).at(harm_of(disturbance));
}

void Study::portray(Measured& one) const {
  Portrait& portrait = one.portrait;
  if (const std::optional<Disturbance> disturbance =
          one.reading ? disturbance_at(*one.reading) : std::nullopt) {
    portrait.as_neighbour = {*disturbance};
    for (std::size_t r = 0; r < resources.size(); ++r) {
      if (!one.is_traced_whole(*disturbance) || r == branch_resource)
        portrait.amounts[r] = equivalent_amount(*disturbance, r);
    }
  }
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
    std::vector<Observation> observations;
    for (std::size_t y = 0; y < one.observations.size(); ++y) {
      const PointSummary& row = lab_.rows(one.observations[y])[phase];
      const std::optional<Disturbance> disturbance = disturbance_at(calibration_[y]);
      // A yardstick that is the victim's own workload would keep its code warm.
      if (yardsticks_[y].stage && yardsticks_[y].stage->type->name == type.name) continue;
      if (disturbance && row.status == status::ok && row.slowdown.known()) {
        observations.push_back({*disturbance, row.slowdown.value, !yardsticks_[y].stage});
      } else if (one.obstacle.empty()) {
        one.obstacle = row.reason.empty() ? "too few points gave a slowdown" : row.reason;
      }
    }
    if (2 * observations.size() <= yardsticks_.size()) continue;
    VictimModel& model = portrait.as_victim.emplace_back(learn_model(observations));
    model.phase = phase_name(type, phase);
    model.is_from_one_run = lab_.runs(usual_runs) == 1;
    model.is_near_floor = lab_.rows(one.observations.front())[phase].has(flag::near_floor);
  }
}

void Study::learn() {
  for (Measured& one : measured_) trace(one);
  plan();
  do {
    measure(1, 1);
  } while (extend_yardsticks());
  const std::uint64_t runs = lab_.runs(usual_runs);
  const std::uint64_t rounds = std::min(runs, most_rounds);
  for (std::uint64_t round = 1; runs > 1 && round <= rounds; ++round)
    measure(runs * round / rounds, direct_factor * runs * round / rounds);
}

// Each round gives every victim one more neighbour, and every neighbour one more victim, so that all have
// their bias removed. A workload beside itself says least of the others, and comes last.
void Study::measure_cheap_pairs() {
  double learning_ns = 0;
  for (const Lab::Handle point : calibration_) learning_ns += lab_.spent_ns(point);
  for (const Measured& one : measured_) {
    for (const Lab::Handle point : one.observations) learning_ns += lab_.spent_ns(point);
    if (one.reading) learning_ns += lab_.spent_ns(*one.reading);
  }
  for (std::size_t round = 1; round <= measured_.size(); ++round) {
    for (std::size_t v = 0; v < measured_.size(); ++v) add_pair(measured_[v], (v + round) % measured_.size());
    lab_.measure();
    double pairs_ns = 0;
    for (const Measured& one : measured_) {
      for (const auto& [neighbour, point] : one.pairs) pairs_ns += lab_.spent_ns(point);
    }
    if (pairs_ns + pairs_ns / static_cast<double>(round) > learning_ns) return;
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
    portray(one);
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
