// How a prediction learns portraits: by a trace, and by measuring the victims and the sentinel beside
// yardsticks.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/hash.hpp"
#include "base/units.hpp"
#include "plan/command.hpp"
#include "runtime/trace/footprint.hpp"
#include "stats/curve.hpp"
#include "stats/flags.hpp"
#include "stats/precision.hpp"
#include "study/predict/predict.hpp"

namespace rib::prediction {
namespace {

/// In each round every point gets its share of the runs, so that all meet the same drift.
constexpr std::uint64_t most_rounds = 5;
constexpr double longest_trace_ns = 2e9;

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

Subject Study::sentinel_for(Lab& lab) {
  const std::map<std::string, std::string> parameters = {{"L1d", "l1"}, {"L1i", "l1i"}, {"L2", "l2"}};
  std::map<std::string, Value> sizes;
  for (const Cache& cache : lab.request().batch.cpu.caches) {
    if (parameters.contains(cache.name)) sizes[parameters.at(cache.name)] = cache.bytes;
  }
  return {"The sentinel", "", lab.built_in("sentinel", sizes)};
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

void Study::add_yardstick(const Yardstick& yardstick) {
  yardsticks_.push_back(yardstick);
  calibration_.push_back(add_beside(sentinel_, yardstick));
  for (Measured& one : measured_) {
    if (one.side.is_victim && one.obstacle.empty())
      one.observations.push_back(add_beside(one.side.members.front(), yardstick));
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
  if (!one.side.is_victim) return;
  const WorkloadType& type = *one.side.members.front().stage.type;
  for (std::size_t phase = 0; phase < type.phases().size(); ++phase) {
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

}  // namespace rib::prediction
