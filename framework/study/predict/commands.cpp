#include "study/predict/commands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "stats/flags.hpp"
#include "study/predict/sharing.hpp"

namespace rib::prediction {
namespace {

struct Placement {
  Sharing sharing;
  std::string_view name;  ///< as in an experiment file
  std::string_view words;
};
constexpr std::array<Placement, 2> placements = {
    {{Sharing::one_core, interleaved, "one core"}, {Sharing::two_cores, "other-core", "two cores"}}};

/// Between these, it takes as many runs as fit into the time.
constexpr std::uint64_t fewest_shared_runs = 3;
constexpr std::uint64_t most_shared_runs = 32;
constexpr double sharing_aim_ns = 50e9;

std::string verdict_on_two_cores(const Pair& first, const Pair& second) {
  const double most = std::max(first.wall_slowdown.high, second.wall_slowdown.high);
  const Pair& worse = first.wall_slowdown.low > second.wall_slowdown.low ? first : second;
  if (most <= notable_slowdown) {
    return fmt::format(
        "They can share this machine if each has a core: neither then takes over {:.0f}% longer.",
        std::max(std::ceil(100 * (most - 1)), 1.0));
  }
  if (worse.wall_slowdown.low > notable_slowdown) {
    return fmt::format(
        "They get in each other's way even if each has a core: '{}' then takes {:.0f}% longer.", worse.victim,
        100 * (worse.wall_slowdown.value - 1));
  }
  return fmt::format(
      "If each has a core, one may still take up to {:.0f}% longer. More --runs would narrow that.",
      std::ceil(100 * (most - 1)));
}

}  // namespace

std::vector<std::string> describe_programs(std::span<const Pair> pairs) {
  std::vector<std::string> sentences;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Pair& pair = pairs[i];
    const std::string_view where = placements.at(i / 2).words;
    if (pair.reason.empty()) {
      sentences.push_back(fmt::format("On {}, '{}' takes {}, and {}.", where, pair.victim,
                                      in_times(pair.wall_slowdown, "as long"),
                                      in_times(pair.prediction.slowdown, "the CPU time")));
    } else if (i % 2 == 0 && (i == 0 || pair.reason != pairs.front().reason)) {
      sentences.push_back(one_line(fmt::format("They could not be measured on {}: {}", where, pair.reason)));
    }
  }
  if (pairs[2].wall_slowdown.has_interval() && pairs[3].wall_slowdown.has_interval())
    sentences.push_back(verdict_on_two_cores(pairs[2], pairs[3]));
  return sentences;
}

CommandsStudy::CommandsStudy(Lab& lab, std::array<Subject, 2> programs)
    : lab_(lab), programs_(std::move(programs)) {
  if (programs_[1].name == programs_[0].name) programs_[1].name += " #2";
  for (Subject& program : programs_) {
    program.stage.title = program.name;
    set_value(program.stage, "quantum", std::string(whole_runs));
    set_value(program.stage, "clock", std::string("cpu"));
  }
}

void CommandsStudy::plan() {
  for (const Placement& placement : placements) {
    Point point = shared_point(programs_, placement.sharing);
    for (Stage& stage : point.stages) set_copies(stage, Copies::together);
    point.protocol->orders.push_back(
        point.protocol->orders.front());  // the runs take turns to begin with each
    points_.push_back(
        lab_.add(fmt::format("{} and {} on {}", programs_[0].name, programs_[1].name, placement.words), 0,
                 std::move(point), {.runs = lab_.runs(most_shared_runs)}));
  }
}

void CommandsStudy::ask() {
  // A trial also brings the program's files into memory.
  double trials_ns = 0;
  for (const Subject& program : programs_) {
    const Lab::Handle point = add_trial(lab_, program, program.name);
    if (!trials_.emplace_back(run_trial(lab_, point, program)).is_ok()) return;
    trials_ns += lab_.spent_ns(point);
  }
  plan();
  for (std::uint64_t runs = 1; runs <= lab_.runs(most_shared_runs); ++runs) {
    for (const Lab::Handle point : points_) lab_.want(point, runs);
    lab_.measure();
    const double spent_ns = lab_.spent_ns(points_[0]) + lab_.spent_ns(points_[1]);
    if (!lab_.options().runs && runs >= fewest_shared_runs &&
        trials_ns + spent_ns + spent_ns / static_cast<double>(runs) > sharing_aim_ns)
      return;
  }
}

Pair CommandsStudy::pair_at(std::size_t placement, std::size_t victim) {
  Pair pair{.machine = lab_.machine().name,
            .victim = programs_.at(victim).name,
            .neighbour = programs_.at(1 - victim).name,
            .is_measured = true,
            .placement = std::string(placements.at(placement).name)};
  if (points_.empty()) {
    pair.reason =
        trials_.empty() || trials_.back().is_ok() ? std::string(not_measured) : trials_.back().failure.reason;
    return pair;
  }
  const Lab::Handle point = points_[placement];
  pair.reason = lab_.failure(point).reason;
  if (!pair.reason.empty()) return pair;
  const Lab::Evidence& evidence = lab_.evidence(point, 0);
  const auto busy_cpus = [&](std::size_t arm, std::size_t run) {
    return evidence.arms[arm][run].figures.at(static_cast<std::size_t>(CommandFigure::busy_cpus));
  };
  std::vector<double> by_wall = evidence.contrasts[victim];
  for (std::size_t run = 0; run < by_wall.size(); ++run)
    by_wall[run] *= busy_cpus(2 * victim + 1, run) / busy_cpus(2 * victim, run);
  // A change in the machine's speed between a run alone and the one beside it spoils that ratio, either way.
  const auto estimate = [](std::span<const double> ratios) {
    return geometric_estimate(ratios, 0, 1 - usual_error, {.has_outliers = true});
  };
  pair.measured = pair.prediction.slowdown = estimate(evidence.contrasts[victim]);
  pair.wall_slowdown = estimate(by_wall);
  for (const std::string_view name : {flag::one_run, flag::shared_file}) {
    if (lab_.rows(point).front().has(name)) pair.prediction.flags.emplace_back(name);
  }
  return pair;
}

Findings CommandsStudy::answer() {
  const std::vector<Pair> pairs = {pair_at(0, 0), pair_at(0, 1), pair_at(1, 0), pair_at(1, 1)};
  Findings findings = findings_of(pairs);
  Answer& found = findings.answers.front();
  found.subject = programs_[0].name + " and " + programs_[1].name;
  found.sentences = describe_programs(pairs);
  found.charts.clear();
  for (std::size_t i = 0; i < trials_.size(); ++i) {
    if (trials_[i].is_ok() && trials_[i].uses_several_cpus())
      found.sentences.push_back(fmt::format(
          "'{}' can use several CPUs. It had one, also when alone, so it may lose more than this.",
          programs_.at(i).name));
  }
  const auto has_failed = [&](Lab::Handle point) {
    return lab_.failure(point).kind == Failure::Kind::failed;
  };
  findings.status = !pairs.front().reason.empty() || std::ranges::any_of(points_, has_failed) ? 1 : 0;
  return findings;
}

}  // namespace rib::prediction
