#include "study/ab/programs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "stats/flags.hpp"

namespace rib::ab {
namespace {

/// The shorter the turns, the more alike is the machine that the programs meet. But each turn begins by
/// fetching what the other program has displaced, and that favours the one that displaces more.
constexpr double short_turn_ns = 1e6;
constexpr double long_turn_ns = 10e6;

class ProgramTurns : public Turns {
 public:
  ProgramTurns(Lab& lab, std::vector<Side>& sides, const Question& question);

  [[nodiscard]] std::vector<Condition> usual_conditions() const override { return {Condition::warm}; }
  void prepare() override;
  [[nodiscard]] Failure failure_of(std::size_t side, std::size_t point) const override {
    return trial(side, point).failure;
  }
  [[nodiscard]] std::string_view advice_on_failure(const Pairing& pairing) const override {
    return pairing.deciding && !takes_whole_runs(pairing.point)
               ? "; it ran well alone, so if it cannot be stopped or run twice at once, give --whole-runs"
               : "";
  }
  void add(Pairing& pairing, const std::string& experiment, std::uint64_t cpus, Point point,
           Goal goal) override;
  bool reconsider(Pairing& pairing) override;
  void qualify(const Pairing& pairing, std::span<Result> results) override;
  [[nodiscard]] std::vector<std::string> sentences() const override;

 private:
  struct Program {
    Lab::Handle handle;
    Trial trial{{Failure::Kind::unmeasured}};
    std::optional<Estimate> whole_ratio;  ///< over the reference, if their footprints differ
    double lock_step_ratio = unknown;
  };
  struct Programs {
    std::vector<Program> programs;  ///< by side
    std::string why_whole;          ///< empty unless whole runs were chosen
    bool may_share_files = false;   ///< since the user has said so
  };

  [[nodiscard]] const Trial& trial(std::size_t side, std::size_t point) const {
    return points_[point].programs[side].trial;
  }
  [[nodiscard]] bool takes_whole_runs(std::size_t point) const;
  /// For all the programs to run once.
  [[nodiscard]] Costs costs(std::size_t point) const;
  /// Confirmed if there is no reason for doubt. It keeps a known ratio for its sentences.
  Agreement agreement(const Pairing& pairing, std::size_t arm);
  void choose(std::size_t point);
  void take_whole_runs(std::size_t point, std::string why);
  [[nodiscard]] Estimate measure_whole_ratio(std::size_t side, std::size_t point, double allowed_ns);
  [[nodiscard]] std::string describe_method(std::size_t point) const;
  [[nodiscard]] std::string describe_footprints(std::size_t side, std::size_t point) const;

  Lab& lab_;
  std::vector<Side>& sides_;
  const Question& question_;
  Pace pace_;
  std::vector<Programs> points_;
};

bool has_own_quantum(const Side& side) {
  return std::ranges::any_of(
      side.points, [](const Subject& point) { return text_of(point.stage, "quantum") != usual_quantum; });
}

}  // namespace

Agreement agreement_of(const Estimate& lock_step, const Estimate& whole_runs) {
  constexpr double tolerance = 1.03;
  if (whole_runs.low > tolerance * lock_step.high || whole_runs.high < lock_step.low / tolerance)
    return Agreement::refuted;
  const bool is_near =
      whole_runs.high <= tolerance * lock_step.value && whole_runs.low >= lock_step.value / tolerance;
  return is_near ? Agreement::confirmed : Agreement::open;
}

Gate gate_when_refuted(Gate lock_step, const Estimate& whole_ratio, const Criteria& criteria) {
  const bool is_within = judge_ratios(whole_ratio, {}, {}, criteria).gate == Gate::passed;
  return lock_step == Gate::passed && !is_within ? Gate::open : lock_step;
}

bool footprints_differ(const Trial& one, const Trial& other) {
  const auto [less, more] = std::minmax(one.peak_bytes, other.peak_bytes);
  return more > 1.25 * less && more - less > 1 * MiB;
}

// Over the ratio of CPU times, that of wall times is the inverse ratio of the CPUs that each keeps busy.
std::string why_not_lock_step(std::span<const Trial> trials, std::span<const std::string> labels) {
  double least = unknown;
  double most = unknown;
  for (const Trial& trial : trials) {
    least = std::fmin(least, trial.busy_cpus);
    most = std::fmax(most, trial.busy_cpus);
  }
  const bool differ = most > (1 + clock_tolerance) * least;
  const double odd = most - 1 > 1 - least ? most : least;
  for (std::size_t i = 0; i < trials.size(); ++i) {
    const Trial& own = trials[i];
    const bool is_odd = differ && own.busy_cpus == odd;
    if (own.uses_several_cpus() || (is_odd && odd > 1)) {
      return fmt::format("{} can use several CPUs ({:.2f} on average)", labels[i],
                         own.busy_cpus > 1 ? own.busy_cpus : own.parallel_threads);
    }
    if (own.waits() || is_odd)
      return fmt::format("{} waits for {:.0f}% of its time", labels[i], 100 * (1 - own.busy_cpus));
  }
  return {};
}

ProgramTurns::ProgramTurns(Lab& lab, std::vector<Side>& sides, const Question& question)
    : lab_(lab),
      sides_(sides),
      question_(question),
      pace_(question.pace),
      points_(sides.front().points.size()) {
  if (pace_ == Pace::chosen && has_own_quantum(sides.front())) pace_ = Pace::as_given;
  for (std::size_t point = 0; point < points_.size(); ++point) {
    for (const Side& side : sides)
      points_[point].programs.push_back({add_trial(lab, side.points[point], side.typed)});
  }
}

void ProgramTurns::prepare() {
  std::vector<std::pair<std::size_t, std::size_t>> doubtful;
  for (std::size_t point = 0; point < points_.size(); ++point) {
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      Program& program = points_[point].programs[side];
      program.trial = run_trial(lab_, program.handle, sides_[side].points[point]);
      if (program.trial.is_ok() && program.trial.leaves_processes)
        program.trial = {{Failure::Kind::failed, std::nullopt, std::string(left_running_reason)}};
    }
    choose(point);
    for (std::size_t side = 1; side < sides_.size() && !takes_whole_runs(point); ++side) {
      if (footprints_differ(trial(0, point), trial(side, point))) doubtful.emplace_back(side, point);
    }
  }
  const double share_ns =
      lab_.options().budget_ns / 5 / static_cast<double>(std::max<std::size_t>(doubtful.size(), 1));
  for (const auto& [side, point] : doubtful)
    points_[point].programs[side].whole_ratio = measure_whole_ratio(side, point, share_ns);
}

void ProgramTurns::choose(std::size_t point) {
  const auto copies = [&](const Side& side) { return copies_of(side.points[point].stage); };
  if (!text_of(sides_.front().points[point].stage, "uncached").empty())
    return take_whole_runs(point, "each run begins with its files out of the page cache");
  if (pace_ == Pace::whole_runs || std::ranges::count(sides_, Copies::apart, copies) > 0)
    return take_whole_runs(point, "");
  points_[point].may_share_files = std::ranges::count(sides_, Copies::together, copies) == std::ssize(sides_);
  std::vector<Trial> trials;
  std::vector<std::string> labels;
  for (std::size_t side = 0; side < sides_.size(); ++side) {
    set_copies(sides_[side].points[point].stage, Copies::together);  // their trials are over
    if (!trial(side, point).is_ok()) continue;
    trials.push_back(trial(side, point));
    labels.push_back(sides_[side].label);
    if (trials.back().writes_file && !points_[point].may_share_files)
      return take_whole_runs(point, labels.back() + " writes to the same file in every run");
  }
  if (pace_ == Pace::as_given) {
    const Stage reference = sides_.front().points[point].stage;
    for (Side& side : sides_) {
      for (const char* const key : {"quantum", "clock"})
        set_value(side.points[point].stage, key, text_of(reference, key));
    }
    return;
  }
  if (std::string why = why_not_lock_step(trials, labels); !why.empty())
    return take_whole_runs(point, std::move(why));
  const bool are_unlike =
      std::ranges::any_of(trials, [&](const Trial& own) { return footprints_differ(trial(0, point), own); });
  const double chosen_ns = are_unlike ? long_turn_ns : short_turn_ns;
  if (text_of(sides_.front().points[point].stage, "clock") == "wall") return take_whole_runs(point, "");
  for (Side& side : sides_) set_quantum(side.points[point].stage, chosen_ns);
}

void ProgramTurns::take_whole_runs(std::size_t point, std::string why) {
  for (Side& side : sides_) let_run_freely(side.points[point], lab_.request().batch.cpu);
  points_[point].why_whole = std::move(why);
}

void ProgramTurns::add(Pairing& pairing, const std::string& experiment, std::uint64_t cpus, Point point,
                       Goal goal) {
  goal.limits = program_limits;
  goal.costs = costs(pairing.point);
  pairing.deciding = lab_.add(experiment + (takes_whole_runs(pairing.point) ? ", in whole runs" : ""), cpus,
                              std::move(point), std::move(goal));
}

bool ProgramTurns::reconsider(Pairing& pairing) {
  const std::size_t point = pairing.point;
  if (takes_whole_runs(point) || !lab_.has_time_for(0)) return false;
  const PointSummary& row = lab_.rows(*pairing.deciding).front();
  bool is_refuted = false;
  for (std::size_t arm = 0; arm + 1 < pairing.sides.size(); ++arm)
    is_refuted |= agreement(pairing, arm) == Agreement::refuted;
  if (row.has(flag::shared_file) && !points_[point].may_share_files) {
    take_whole_runs(point, "the programs wrote to one file in lock-step");
  } else if (row.status == status::failed && row.runs.empty() && pace_ == Pace::chosen) {
    // After a good run in lock-step, a failure is as likely the program's own, and must not be hidden.
    take_whole_runs(point,
                    "a program that ran well alone failed in lock-step, where it is stopped at each turn and "
                    "runs beside another");
  } else if (is_refuted && pace_ == Pace::chosen && lab_.has_time_for(lab_.spent_ns(*pairing.deciding))) {
    take_whole_runs(point, "lock-step gave another ratio than whole runs");
  }
  return takes_whole_runs(point);
}

void ProgramTurns::qualify(const Pairing& pairing, std::span<Result> results) {
  for (std::size_t arm = 0; arm + 1 < pairing.sides.size(); ++arm) {
    Result& result = results[pairing.sides[arm] - 1];
    const Agreement found = agreement(pairing, arm);
    if (found != Agreement::confirmed) result.flags.emplace_back(flag::footprints_differ);
    if (found != Agreement::refuted) continue;
    const Program& program = points_[pairing.point].programs[pairing.sides[arm]];
    result.judgement.gate =
        gate_when_refuted(result.judgement.gate, *program.whole_ratio, question_.criteria);
  }
}

bool ProgramTurns::takes_whole_runs(std::size_t point) const {
  return !parse_quantum_ns(text_of(sides_.front().points[point].stage, "quantum"));
}

Costs ProgramTurns::costs(std::size_t point) const {
  double ns = 0;
  for (const Program& program : points_[point].programs)
    ns += program.trial.is_ok() ? program.trial.wall_ns : 0;
  return {ns};
}

// All else is as in lock-step, so that a difference comes from the turns alone.
Estimate ProgramTurns::measure_whole_ratio(std::size_t side, std::size_t point, double allowed_ns) {
  constexpr double most_runs = 12;
  const Subject& own = sides_[side].points[point];
  Point pair{{own.stage, sides_.front().points[point].stage}};
  pair.stages.back().name = arm::baseline;
  pair.stages.back().part = Part::baseline;
  for (Stage& stage : pair.stages) set_value(stage, "quantum", std::string(whole_runs));
  const double fitting =
      std::fmin(allowed_ns / std::max(costs(point).repeat_ns, program_limits.sampling_ns), most_runs);
  if (fitting < 2) return {};
  const std::string name =
      fmt::format("{} against {}, to check lock-step", sides_[side].label, sides_.front().label);
  const Lab::Handle handle = lab_.add(name, own.cpus, std::move(pair),
                                      {static_cast<std::uint64_t>(fitting), program_limits, costs(point)});
  lab_.measure();
  return lab_.rows(handle).front().slowdown;
}

Agreement ProgramTurns::agreement(const Pairing& pairing, std::size_t arm) {
  Program& program = points_[pairing.point].programs[pairing.sides[arm]];
  if (!program.whole_ratio || takes_whole_runs(pairing.point)) return Agreement::confirmed;
  if (pairing.condition != Condition::warm) return Agreement::open;
  const Estimate lock_step =
      judge_runs(ratios_of(lab_.evidence(*pairing.deciding, 0), arm), question_.criteria,
                 error_rate * lab_.share_of_error(*pairing.deciding))
          .median;
  if (lock_step.known()) program.lock_step_ratio = lock_step.value;
  return agreement_of(lock_step, *program.whole_ratio);
}

std::string ProgramTurns::describe_method(std::size_t point) const {
  const Stage& stage = sides_.front().points[point].stage;
  const std::optional<double> quantum_ns = parse_quantum_ns(text_of(stage, "quantum"));
  const std::string& why = points_[point].why_whole;
  return fmt::format("compares {} time, in {}{}", text_of(stage, "clock") == "wall" ? "wall" : "CPU",
                     quantum_ns ? fmt::format("lock-step{} with turns of {}",
                                              sides_.front().points[point].cpus > 1 ? "" : " on one CPU",
                                              format_ns(*quantum_ns))
                                : "alternating whole runs",
                     why.empty() ? "" : ", since " + why);
}

std::string ProgramTurns::describe_footprints(std::size_t side, std::size_t point) const {
  const Program& program = points_[point].programs[side];
  const Estimate whole = program.whole_ratio.value_or(Estimate());
  std::string text =
      fmt::format("{} uses {} of memory and {} {}, so in lock-step they may cool each other unequally",
                  sides_[side].label, format_bytes(program.trial.peak_bytes), sides_.front().label,
                  format_bytes(trial(0, point).peak_bytes));
  if (!whole.has_interval()) return text + "; the budget left no time to check that with whole runs.";
  text += fmt::format(". A few whole runs gave a ratio of {:.3f} ({:.3f} to {:.3f})", whole.value, whole.low,
                      whole.high);
  if (std::isfinite(program.lock_step_ratio)) {
    text += fmt::format("; lock-step's {:.3f} lies {:.1f}% from that", program.lock_step_ratio,
                        100 * std::abs(program.lock_step_ratio / whole.value - 1));
  }
  return text + ".";
}

std::vector<std::string> ProgramTurns::sentences() const {
  std::vector<std::size_t> compared;
  for (std::size_t point = 0; point < points_.size(); ++point) {
    const auto working = std::ranges::count_if(points_[point].programs, &Trial::is_ok, &Program::trial);
    if (trial(0, point).is_ok() && working > 1) compared.push_back(point);
  }
  const auto is_as_first = [&](std::size_t point) {
    return describe_method(point) == describe_method(compared.front());
  };
  const bool is_one_method = std::ranges::all_of(compared, is_as_first);
  std::vector<std::string> all;
  if (is_one_method && !compared.empty())
    all.push_back(fmt::format("This {}.", describe_method(compared.front())));
  for (const std::size_t point : compared) {
    const std::string place =
        points_.size() == 1 ? "" : fmt::format("At{}, ", sides_.front().points[point].distinction);
    if (!is_one_method) all.push_back(fmt::format("{}this {}.", place, describe_method(point)));
    for (std::size_t side = 1; side < sides_.size(); ++side) {
      if (points_[point].programs[side].whole_ratio) all.push_back(place + describe_footprints(side, point));
    }
  }
  return all;
}

std::unique_ptr<Turns> turns_of_programs(Lab& lab, std::vector<Side>& sides, const Question& question) {
  return std::make_unique<ProgramTurns>(lab, sides, question);
}

}  // namespace rib::ab
