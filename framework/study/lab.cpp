// The lab's points, and their results.

#include "study/lab.hpp"

#include <algorithm>

#include "run/describe.hpp"
#include "stats/looks.hpp"
#include "store/json.hpp"
#include "study/sweeps.hpp"

namespace rib {

Lab::Lab(StudyOptions options)
    : options_(std::move(options)),
      machine_(describe_machine(options_.request.batch.cpu)),
      started_(timestamp()) {}

Stage Lab::built_in(std::string_view workload, const std::map<std::string, Value>& given) {
  return stage_of(built_ins_.find(workload), given);
}

Point Lab::under(const Subject& subject, Condition condition) {
  Point point{{subject.stage}};
  if (condition != Condition::warm)
    point.add_interferer(built_in("all-chains", conditions().trashing(condition).parameters()));
  return point;
}

Lab::Handle Lab::add(const std::string& experiment, std::uint64_t cpus, Point point, Goal goal) {
  const auto [place, is_first] = group_by_name_.try_emplace(experiment, groups_.size());
  if (is_first) groups_.push_back({experiment, cpus});
  Group* const group = &groups_[place->second];
  const auto [known, is_new] = group->handles.try_emplace(point.key(), points_.size());
  if (!is_new) {
    const auto build_of = [](const Stage& stage) { return stage.type->build; };
    if (!std::ranges::equal(point.stages, points_[known->second].point.stages, {}, build_of, build_of))
      throw InputError(fmt::format("two builds would share the name '{}'; rename one", experiment));
    return known->second;
  }
  Asked& asked =
      points_.emplace_back(Asked{place->second, group->points.size(), std::move(point), std::move(goal)});
  group->points.push_back(known->second);
  for (const std::string& phase : asked.point.measured().type->phases())
    asked.rows.push_back(
        {.phase = phase, .status = std::string(status::skipped), .reason = std::string(not_measured)});
  asked.evidence.resize(asked.rows.size());
  size_first(asked);
  if (protocol_of(asked.point).is_long) asked.point.repeats = 1;
  return known->second;
}

void Lab::want(Handle point, std::optional<std::uint64_t> runs) {
  Asked& asked = points_.at(point);
  asked.goal.runs = runs;
  const Failure::Kind kind = failure(point).kind;
  asked.is_open =
      (kind == Failure::Kind::none || kind == Failure::Kind::unmeasured) && asked.runs() < runs_wanted(asked);
}

Agenda Lab::agenda() const {
  std::vector<Experiment> experiments;
  experiments.reserve(groups_.size());
  for (const Group& group : groups_) {
    std::vector<Point> points;
    points.reserve(group.points.size());
    for (const Handle point : group.points) points.push_back(points_[point].point);
    const Goal& first = points_[group.points.front()].goal;
    experiments.push_back({.file = {{group.name}},
                           .name = group.name,
                           .runs = runs(1),
                           .repeats = options_.repeats.value_or(first.limits.fewest_repeats),
                           .warmup = first.warmup,
                           .seed = 1,
                           .realtime = options_.realtime,
                           .awake = options_.awake,
                           .cpus = group.cpus,
                           .origin = first.is_calibration ? Origin::calibration : Origin::study,
                           .sweep = Sweep(std::move(points))});
  }
  return make_agenda(std::move(experiments), options_.request);
}

void Lab::read_results(Group& group, ExperimentRecord record, const Store::Ids& ids) {
  record.id = ids.experiment;
  group.summary = summarise(batch_->store(), record, batch_->earlier_measurement());
  // The store may hold further points of this experiment, from other commands.
  std::map<std::int64_t, std::vector<PointSummary>> by_point;
  for (PointSummary& row : std::exchange(group.summary.rows, {}))
    by_point[row.point].push_back(std::move(row));
  for (std::size_t i = 0; i < ids.points.size(); ++i)
    points_[group.points[i]].rows = std::move(by_point.at(ids.points[i]));
}

const RunNotes& Lab::notes(Handle point) const {
  static const RunNotes none;
  return batch_ ? batch_->notes(rows(point).front().point) : none;
}

Failure Lab::failure(Handle point) const {
  const PointSummary& row = rows(point).front();
  if (row.status == status::ok) return {};
  if (notes(point).failure.kind != Failure::Kind::none) return notes(point).failure;
  return {row.point == 0 || row.is_unmeasured ? Failure::Kind::unmeasured : Failure::Kind::skipped,
          std::nullopt, row.reason};
}

const Lab::Evidence& Lab::evidence(Handle point, std::size_t phase) {
  Asked& asked = points_.at(point);
  Evidence& known = asked.evidence.at(phase);
  const Protocol followed = protocol_of(asked.point);
  known.contrasts.resize(followed.contrasts.size());
  known.arms.resize(followed.arms.size());
  const std::size_t first_new = asked.uncounted + known.arms.front().size();
  if (asked.runs() <= first_new) return known;

  known.is_from_one_process = asked.goal.may_use_one_process && runs_wanted(asked) == 1;
  const PointSummary& row = asked.rows[phase];
  std::size_t number = 0;
  for (const MeasurementRecord& run :
       batch_->store().measurements({.id = row.point}, batch_->earlier_measurement())) {
    if (run.status != status::ok || number++ < first_new) continue;
    RunSamples samples(batch_->store(), run, row.phase);
    for (std::size_t arm = 0; arm < followed.arms.size(); ++arm) {
      Tail tail(samples.ticks(followed.arms[arm].name).size());
      RunResult& result = known.arms[arm].emplace_back(
          samples.reduce(groups_[asked.experiment].summary.experiment, tail, followed.arms[arm].name));
      // Of the circumstances, only the core's speed is not the first arm's own.
      const Circumstances all = result.circumstances;
      if (arm > 0)
        result.circumstances = {
            .core_ghz = all.core_ghz, .nops_per_ns = all.nops_per_ns, .is_plugin = all.is_plugin};
    }
    // A stretch has three samples if it can, since fewer would let a disturbed one through.
    const auto taken = static_cast<std::size_t>(known.arms.front().back().samples);
    const std::size_t stretches =
        known.is_from_one_process ? std::clamp(taken / 3, std::min<std::size_t>(taken, 3), runs_at_look(0))
                                  : 1;
    for (std::size_t c = 0; c < followed.contrasts.size(); ++c) {
      Contrast contrast = followed.contrasts[c];
      contrast.block = followed.block;
      for (std::size_t stretch = 0; stretch < stretches; ++stretch)
        known.contrasts[c].push_back(samples.value_of(contrast, stretch, stretches));
    }
  }
  return known;
}

std::vector<ExperimentSummary> Lab::summaries(std::span<const Handle> points) const {
  std::vector<ExperimentSummary> all(groups_.size());
  std::ranges::transform(groups_, all.begin(), &Group::summary);
  for (const Handle point : points) {
    if (rows(point).front().point != 0)
      std::ranges::copy(rows(point), std::back_inserter(all[points_[point].experiment].rows));
  }
  std::erase_if(all, [](const ExperimentSummary& one) { return one.rows.empty(); });
  for (ExperimentSummary& one : all) std::ranges::stable_sort(one.rows, {}, &PointSummary::parameters);
  return all;
}

void Lab::store(std::vector<AnswerRecord> answers) {
  std::map<std::string, BuildRecord> by_name;
  for (const Asked& asked : points_) {
    for (const Stage& stage : asked.point.stages) {
      if (stage.type->record)
        by_name.try_emplace(stage.type->record->name + stage.type->plugin, *stage.type->record);
    }
  }
  std::vector<BuildRecord> builds;
  builds.reserve(by_name.size());
  for (auto& [name, build] : by_name) builds.push_back(std::move(build));
  for (AnswerRecord& answer : answers) answer.attachments["builds"] = builds_to_json(builds);
  const std::filesystem::path& path = options_.request.batch.store;
  std::optional<Store> own;
  Store& store = batch_ ? batch_->store() : own.emplace(Store::open_or_create(path));
  try {
    store.add_answers(answers);
  } catch (const StoreBusy&) {
    Store::keep_beside(path, [&](Store& beside) { beside.add_answers(answers); });
    throw;
  }
  renew_summary_table(store);
}

}  // namespace rib
