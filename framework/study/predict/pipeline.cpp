#include "study/predict/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "plan/command.hpp"
#include "report/sheet.hpp"
#include "stats/flags.hpp"
#include "study/predict/pairs.hpp"
#include "study/predict/sharing.hpp"

namespace rib::prediction {
namespace {

constexpr std::size_t most_stages = 64;
constexpr RunLimits pipeline_limits{1, 32, 50e6};
constexpr double batch_patience_ns = 4e9;
/// A smaller loss is not worth batching for.
constexpr double least_pipeline_loss = 0.02;

Table pipeline_table(std::span<const BatchTimes> batches, const std::string& machine, bool for_people) {
  using Unit = Column::Unit;
  Sheet sheet(for_people);
  for (const BatchTimes& times : batches) {
    for (const StageTime& stage : times.stages) {
      const bool is_told = !for_people || &stage == &times.stages.back();
      sheet.begin_row();
      sheet.add({"batch", "batch"}, static_cast<std::int64_t>(times.batch));
      sheet.add({"stage", "stage"}, stage.name);
      sheet.add({"warm_ns", "warm", Unit::ns}, number_cell(stage.warm_ns));
      sheet.add({"ns", "in the pipeline", Unit::ns}, stage.slowdown.times(stage.warm_ns), "");
      sheet.add({"slowdown", "slowdown", Unit::ratio}, stage.slowdown);
      sheet.add({"flags", "flags"}, is_told ? join(times.flags, " ") : "");
      sheet.add({"reason", "reason"}, text_cell(is_told ? times.reason : ""));
      sheet.add(Field{"machine"}, machine);
    }
  }
  return std::move(sheet).finish();
}

Chart pipeline_chart(std::span<const BatchTimes> batches, const std::string& name) {
  Chart chart{.name = "pipeline",
              .title = "How many times its warm time a request takes",
              .subtitle = name,
              .x = {"requests in a batch"},
              .y = {"slowdown", Column::Unit::ratio},
              .legend = "stage"};
  for (std::size_t s = 0; s < batches.front().stages.size(); ++s) {
    Chart::Curve& curve = chart.curves.emplace_back(Chart::Curve{batches.front().stages[s].name});
    for (const BatchTimes& times : batches) {
      if (times.reason.empty())
        curve.dots.push_back({static_cast<double>(times.batch), times.stages[s].slowdown});
    }
  }
  return chart;
}

}  // namespace

std::vector<std::string> describe_pipeline(std::span<const BatchTimes> batches) {
  const BatchTimes& first = batches.front();
  if (!first.reason.empty()) return {one_line("The pipeline could not be measured: " + first.reason)};
  const StageTime& total = first.stages.back();
  std::vector<std::string> sentences = {
      fmt::format("In batches of {}, a request takes {}. That is {}, which is {}.", first.batch,
                  format_ns(total.warm_ns * total.slowdown.value),
                  in_times(total.slowdown, "the sum of the warm times"), format_ns(total.warm_ns))};
  if (!total.slowdown.has_interval()) return sentences;
  const double loss = total.slowdown.value - 1;
  if (loss < least_pipeline_loss || total.slowdown.low <= 1) {
    sentences.emplace_back(
        total.slowdown.high < 1 + 2.5 * least_pipeline_loss
            ? "The stages hardly disturb each other, so larger batches have little to win back."
            : "The runs do not show whether the stages disturb each other. Raise --runs.");
    return sentences;
  }
  const auto lost_ns = [](const StageTime& stage) { return stage.warm_ns * (stage.slowdown.value - 1); };
  const StageTime& worst =
      *std::ranges::max_element(std::span(first.stages).first(first.stages.size() - 1), {}, lost_ns);
  sentences.push_back(
      one_line(fmt::format("{} loses most: {} of each request.", worst.name, format_ns(lost_ns(worst)))));

  std::vector<std::string> others;
  std::string enough;
  for (const BatchTimes& times : batches.subspan(1)) {
    const Estimate& slowdown = times.stages.back().slowdown;
    if (!slowdown.known()) continue;
    const double won = std::clamp((total.slowdown.value - slowdown.value) / loss, 0.0, 1.0);
    if (enough.empty() && won > 0.5 && slowdown.high < total.slowdown.low) {
      enough = fmt::format("Batches of {} win back most of the loss: {:.0f}%.", times.batch, 100 * won);
    } else {
      others.push_back(fmt::format("{} win back {:.0f}%", times.batch, 100 * won));
    }
  }
  if (enough.empty() && others.empty()) return sentences;
  sentences.push_back(
      (enough.empty() ? "No batch that was tried surely wins back most of the loss." : enough) +
      (others.empty() ? "" : " Batches of " + join(others, ", and of ") + "."));
  return sentences;
}

PipelineStudy::PipelineStudy(Lab& lab, std::vector<Subject> stages, const std::vector<std::uint64_t>& batches)
    : lab_(lab), stages_(std::move(stages)) {
  if (stages_.size() < 2 || stages_.size() > most_stages)
    throw InputError(
        fmt::format("a pipeline has from 2 to {} stages, and this one has {}", most_stages, stages_.size()));
  std::vector<std::string> names;
  std::uint64_t cpus = 0;
  for (Subject& stage : stages_) {
    if (is_command(*stage.stage.type))
      throw InputError("a command cannot be a stage; for two programs, use --commands");
    stage.name += std::exchange(stage.distinction, {});
    if (stage.name == "total") stage.name += " #1";
    names.push_back(stage.name);
    cpus = std::max(cpus, stage.cpus);
  }
  name_ = join(names, ", then ");
  for (const std::uint64_t batch : batches) {
    points_[batch] =
        lab.add(fmt::format("{} in batches of {}", name_, batch), cpus,
                shared_point(stages_, Sharing::pipeline, batch),
                {.limits = pipeline_limits, .look = [] { return false; }, .patience_ns = batch_patience_ns});
  }
}

// A time moves with the core's speed, and a paired slowdown hardly does. So each stage has one warm time,
// from the runs of all batches.
std::vector<BatchTimes> PipelineStudy::times() {
  std::vector<StageTime> warm;
  double total_ns = 0;
  for (std::size_t s = 0; s < stages_.size(); ++s) {
    std::vector<double> runs_ns;
    for (const auto& [batch, point] : points_) {
      for (const RunResult& run : lab_.evidence(point, 0).arms[2 * s + 1]) runs_ns.push_back(run.ns_per_op);
    }
    total_ns +=
        warm.emplace_back(
                StageTime{stages_[s].name,
                          geometric_estimate(runs_ns, 0, 1 - usual_error, {.has_outliers = true}).value})
            .warm_ns;
  }
  warm.push_back({"total", total_ns});

  std::vector<BatchTimes> all;
  for (const auto& [batch, point] : points_) {
    BatchTimes& one = all.emplace_back(BatchTimes{batch, warm, {}, lab_.failure(point).reason});
    const std::vector<std::vector<double>>& slowdowns = lab_.evidence(point, 0).contrasts;
    if (one.reason.empty() && slowdowns.front().empty()) one.reason = not_measured;
    if (!one.reason.empty()) continue;
    std::vector<double> totals(slowdowns.front().size());
    double total = 0;
    for (std::size_t s = 0; s < stages_.size(); ++s) {
      const double share = warm[s].warm_ns / total_ns;
      one.stages[s].slowdown = geometric_estimate(slowdowns[s]);
      total += share * one.stages[s].slowdown.value;
      for (std::size_t run = 0; run < totals.size(); ++run) totals[run] += share * slowdowns[s][run];
      const RunResult& run = lab_.evidence(point, 0).arms[2 * s + 1].front();
      if (run.floor_ns * static_cast<double>(run.segments) > 0.1 * run.ns)
        one.flags = {std::string(flag::near_floor)};
    }
    // The runs give the interval, around the sum of the rows.
    const Estimate spread = geometric_estimate(totals);
    one.stages.back().slowdown = spread.times(total / spread.value);
    if (!spread.known()) one.reason = "a stage is too short for the timer";
    if (totals.size() == 1) one.flags.emplace_back(flag::one_run);
    if (lab_.rows(point).front().has(flag::disturbed)) one.flags.emplace_back(flag::disturbed);
  }
  return all;
}

Findings PipelineStudy::answer() {
  const std::vector<BatchTimes> all = times();
  const auto is_known = [](const BatchTimes& one) { return one.reason.empty(); };
  FlagNotes notes;
  for (const BatchTimes& one : all)
    notes.add(lab_.rows(points_.at(one.batch)).front(), one.flags, Topic::prediction);
  const std::string& machine = lab_.machine().name;
  Answer found{"each stage of " + name_, describe_pipeline(all), pipeline_table(all, machine, false),
               pipeline_table(all, machine, true)};
  if (std::ranges::count_if(all, is_known) > 1) found.charts = {pipeline_chart(all, name_)};
  return {.answers = {std::move(found)},
          .notes = notes.lines(),
          .status = std::ranges::all_of(all, is_known) ? 0 : 1};
}

}  // namespace rib::prediction
