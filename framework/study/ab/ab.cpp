#include "study/ab/ab.hpp"

#include <fmt/format.h>

#include <numeric>

#include "base/text.hpp"
#include "stats/flags.hpp"
#include "study/ab/sheets.hpp"
#include "study/ab/words.hpp"

namespace rib::ab {
namespace {

std::string arm_name(std::size_t arm, std::size_t arms) {
  if (arm + 1 == arms) return std::string(arm::baseline);
  return arm == 0 ? std::string(arm::measured) : fmt::format("other{}", arm + 1);
}

/// One subject's own time and flags.
PointSummary summary_of(const std::vector<RunResult>& runs) {
  PointSummary summary{.runs = runs};
  combine_runs(summary, 0);
  // Both subjects meet each change of speed, and a row without an interval says so itself.
  std::erase_if(summary.flags,
                [](const std::string& name) { return name == flag::speed_varied || name == flag::one_run; });
  return summary;
}

bool has_uncached_files(const Side& side) {
  return std::ranges::all_of(side.points, [](const Subject& point) {
    return is_command(*point.stage.type) && !text_of(point.stage, "uncached").empty();
  });
}

}  // namespace

Study::Study(Lab& lab, Sides& sides, Question question)
    : lab_(lab),
      sides_(sides),
      found_{.sides = sides.all(), .question = std::move(question), .missing = sides.missing()} {
  turns_ = (sides.kind() == Subject::Kind::program ? turns_of_programs : turns_of_functions)(
      lab, found_.sides, found_.question);
  found_.is_uncached = std::ranges::all_of(found_.sides, has_uncached_files);
  const std::vector<Condition>& given = found_.question.conditions;
  const std::vector<Subject>& points = found_.sides.front().points;
  std::vector<std::size_t> arms(found_.sides.size());
  std::iota(arms.begin(), arms.end() - 1, 1);
  for (std::size_t point = 0; point < points.size(); ++point) {
    for (const Condition condition : given.empty() ? turns_->usual_conditions() : given) {
      pairings_.push_back({point, condition, found_.all.size(), arms});
      for (const std::string& phase : points[point].stage.type->phases()) {
        Comparison& comparison = found_.all.emplace_back(Comparison{point, condition, phase});
        for (std::size_t side = 1; side < arms.size(); ++side)
          comparison.results.push_back({.side = side, .reason = std::string(not_measured)});
      }
    }
  }
}

std::span<Comparison> Study::phases_of(const Pairing& pairing) {
  return std::span(found_.all)
      .subspan(pairing.first_comparison,
               found_.sides.front().points[pairing.point].stage.type->phases().size());
}

// The same code still does other work if it reads a file that has changed, and only running it shows that.
void Study::pass_same_code(bool must_run) {
  if (must_run) {
    for (Pairing& pairing : pairings_) {
      begin(pairing);
      lab_.want(*pairing.deciding, 1);
      if (pairing.checking) lab_.close(*pairing.checking);
    }
    lab_.measure();
  }
  if (sides_.have_met_a_change()) {
    // A long run is judged by the spread of the short ones, so some of those come first.
    for (const Pairing& pairing : pairings_) {
      if (pairing.deciding) lab_.want(*pairing.deciding, std::min<std::uint64_t>(lab_.runs(6), 6));
    }
    lab_.measure();
    for (const Pairing& pairing : pairings_) {
      if (pairing.deciding) lab_.want(*pairing.deciding, std::nullopt);
      if (pairing.checking) lab_.want(*pairing.checking, 1);
    }
    return lab_.measure();
  }
  for (Pairing& pairing : pairings_) {
    if (must_run && (!pairing.deciding || lab_.failure(*pairing.deciding).kind != Failure::Kind::none))
      continue;
    pairing.deciding.reset();
    for (Comparison& comparison : phases_of(pairing)) {
      for (Result& result : comparison.results)
        result = {.side = result.side, .judgement = {.verdict = verdict::same, .gate = Gate::passed}};
    }
  }
  found_.is_same_code =
      found_.count([](const Result& one) { return one.counts && one.judgement.gate != Gate::passed; }) == 0;
}

void Study::ask() {
  const bool seems_same = found_.question.criteria.fail_above && sides_.are_same_code();
  if (!seems_same) turns_->prepare();
  const bool have_files_changed = sides_.watch_runs();
  if (seems_same && !sides_.have_met_a_change()) return pass_same_code(have_files_changed);
  for (Pairing& pairing : pairings_) {
    for (std::size_t arm = pairing.sides.size(); arm-- > 0 && !pairing.sides.empty();) {
      Failure failure = turns_->failure_of(pairing.sides[arm], pairing.point);
      failure.stage = arm;
      if (failure.kind != Failure::Kind::none) leave_out(pairing, failure);
    }
    begin(pairing);
  }
  lab_.measure();
}

// The stages are those of the arms, in order, and then the trasher.
void Study::begin(Pairing& pairing) {
  for (std::optional<Lab::Handle>* const earlier : {&pairing.deciding, &pairing.checking}) {
    if (*earlier) lab_.close(*std::exchange(*earlier, std::nullopt));
  }
  const std::size_t arms = pairing.sides.size();
  if (arms == 0) return;
  const Subject& first = found_.sides[pairing.sides.front()].points[pairing.point];
  Point point = lab_.under(first, pairing.condition);
  point.stages.erase(point.stages.begin());
  Protocol protocol{.orders = balanced_orders(arms)};
  std::vector<std::string> others;
  std::uint64_t cpus = 0;
  for (std::size_t arm = 0; arm < arms; ++arm) {
    const Side& side = found_.sides[pairing.sides[arm]];
    const std::string name = arm_name(arm, arms);
    Stage& stage = *point.stages.insert(point.stages.begin() + static_cast<std::ptrdiff_t>(arm),
                                        side.points[pairing.point].stage);
    stage.title = side.typed;
    if (arm > 0) std::tie(stage.name, stage.part) = std::pair(name, Part::baseline);
    protocol.arms.push_back(
        {name, arm, pairing.condition == Condition::warm ? Arm::Before::nothing : Arm::Before::interference});
    cpus = std::max(cpus, side.points[pairing.point].cpus);
    if (arm + 1 == arms) continue;
    others.push_back(side.label);
    for (const Contrast::Kind kind :
         {Contrast::Kind::fine_median, Contrast::Kind::mean, Contrast::Kind::tail})
      protocol.contrasts.push_back({name, std::string(arm::baseline), kind});
    for (Comparison& comparison : phases_of(pairing))
      comparison.results[pairing.sides[arm] - 1] = {.side = pairing.sides[arm],
                                                    .reason = std::string(not_measured)};
  }
  point.protocol = std::move(protocol);
  // A point's key does not tell two builds apart, so the experiment's name must.
  const Side& reference = found_.sides.front();
  const std::string file =
      reference.files.empty() ? "" : fmt::format(" ({} file)", reference.files[pairing.point]);
  turns_->add(pairing,
              fmt::format("{} against {}{} when {}", join(others, ", "), reference.label, file,
                          found_.condition_name(pairing.condition)),
              cpus, std::move(point), {.look = [this, &pairing] { return look(pairing); }});
}

// The others go on without a subject that failed, unless it is the reference. Only the new side's failure is
// a reason to fail a gate, but none lets it pass.
void Study::leave_out(Pairing& pairing, const Failure& failure) {
  const std::size_t others = pairing.sides.size() - 1;
  const bool is_others = failure.stage.value_or(others) < others;
  const std::string title = failure.stage && *failure.stage <= others
                                ? found_.sides[pairing.sides[*failure.stage]].typed + ": "
                                : "";
  for (std::size_t arm = 0; arm < others && failure.kind != Failure::Kind::unmeasured; ++arm) {
    if (is_others && arm != failure.stage) continue;
    Result result{pairing.sides[arm], std::string(status_of(failure)),
                  title + failure.reason + std::string(turns_->advice_on_failure(pairing))};
    if (is_others && failure.kind >= Failure::Kind::error) result.judgement.gate = Gate::failed;
    result.counts = failure.kind != Failure::Kind::several_cpus || !found_.question.conditions.empty();
    for (Comparison& comparison : phases_of(pairing)) comparison.results[result.side - 1] = result;
  }
  if (is_others) pairing.sides.erase(pairing.sides.begin() + static_cast<std::ptrdiff_t>(*failure.stage));
  if (!is_others || others == 1) pairing.sides.clear();
}

bool Study::look(Pairing& pairing) {
  if (!pairing.deciding) return true;
  if (turns_->reconsider(pairing)) {
    for (Pairing& other : pairings_) {
      if (other.point == pairing.point) begin(other);
    }
    return true;
  }
  for (const std::optional<Lab::Handle>& point : {pairing.checking, pairing.deciding}) {
    const Failure failure = point ? lab_.failure(*point) : Failure();
    if (failure.kind <= Failure::Kind::unmeasured) continue;
    leave_out(pairing, failure);
    begin(pairing);
    return true;
  }
  return judge(pairing);
}

bool Study::judge(const Pairing& pairing) {
  const std::size_t others = pairing.sides.size() - 1;
  const Criteria& criteria = found_.question.criteria;
  const double error = error_rate * lab_.share_of_error(*pairing.deciding) /
                       static_cast<double>(found_.all.size() * (found_.sides.size() - 1));
  const auto stage_of_side = [&](std::size_t side) -> const Stage& {
    return found_.sides[side].points[pairing.point].stage;
  };
  const bool counts_calls = lab_.protocol(*pairing.deciding).contrasts.front().per_operation;
  bool is_settled = true;
  std::size_t phase = 0;
  for (Comparison& comparison : phases_of(pairing)) {
    const Lab::Evidence& evidence = lab_.evidence(*pairing.deciding, phase++);
    if (evidence.arms.back().empty()) return false;
    const PointSummary reference = summary_of(evidence.arms.back());
    std::vector<Judgement> judgements;
    for (std::size_t arm = 0; arm < others; ++arm) {
      const std::size_t side = pairing.sides[arm];
      RunRatios ratios = ratios_of(evidence, arm);
      ratios.is_placed = !stage_of_side(0).builds.empty() || !stage_of_side(side).builds.empty();
      ratios.step_share = reference.runs.front().step_ns / reference.ns.value;
      Judgement& judgement = judgements.emplace_back(judge_runs(ratios, criteria, error));
      for (Estimate* const ratio : {&judgement.median, &judgement.mean, &judgement.tail}) {
        if (ratio->high > 100 * ratio->low && ratio->low < 1 && ratio->high > 1) *ratio = {ratio->value};
      }
      Result& result = comparison.results[side - 1] = {
          .side = side,
          .runs = ratios.median.size(),
          .reference_ns = (counts_calls ? reference.ns_per_op : reference.ns).value,
          .judgement = judgement,
          .flags = summary_of(evidence.arms[arm]).flags};
      add_new_flags(result.flags, reference.flags);
      if (!sides_.mismatches()[side].empty()) result.flags.emplace_back(flag::other_parameters);
      if (!judgement.median.has_interval())
        result.reason = judgement.median.known() ? "there are too few runs for an interval"
                                                 : "the timer read no time in a run";
      is_settled &= judgement.is_settled || !judgement.median.known();
    }
    if (!criteria.fail_above && others > 1)
      is_settled &= standing_of(judgements, criteria.resolve).is_settled;
    turns_->qualify(pairing, comparison.results);
  }
  return is_settled;
}

Findings Study::answer() {
  sides_.check_runs();
  found_.commits = sides_.commits();
  for (const Pairing& pairing : pairings_) {
    if (pairing.deciding) judge(pairing);
  }
  found_.caveats = turns_->sentences();
  std::ranges::copy(sides_.caveats(found_.is_same_code), std::back_inserter(found_.caveats));
  const std::vector<std::string> sentences = describe(found_);
  Answer answer{title_of(found_), sentences, table_of(found_, false), table_of(found_, true),
                sentences.size()};
  if (Chart chart = chart_of(found_, lab_.machine()); !chart.curves.empty())
    answer.charts = {std::move(chart)};
  const bool has_failed = found_.count([](const Result& one) { return one.status == status::failed; }) > 0;
  return {.answers = {std::move(answer)},
          .notes = notes_on_flags(found_),
          .draws_unasked = found_.sides.front().points.size() > 1,
          .status = found_.question.criteria.fail_above ? exit_status_of(found_.gate())
                    : has_failed                        ? 1
                                                        : 0};
}

}  // namespace rib::ab
