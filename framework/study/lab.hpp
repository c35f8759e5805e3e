#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "machine/conditions/conditions.hpp"
#include "stats/summary.hpp"
#include "study/sizing.hpp"
#include "study/subject.hpp"

namespace rib {

/// What the user may say about any study.
struct StudyOptions {
  Request request;
  std::optional<std::uint64_t> runs;
  std::optional<std::uint64_t> repeats;
  bool realtime = false;
  bool awake = false;
  bool is_dry_run = false;
  double budget_ns = never_ns;  ///< for measuring; it begins once the store is free
  /// The first long runs come on top of the budget, since each subject says how long they take.
  bool spares_long_runs = false;
  bool has_temporary_store = false;  ///< which is then not announced
};

/// How well a study wants to know one point.
struct Goal {
  /// Without a number, the runs go on from one planned look to the next, until `look` is content. There is
  /// only one look if the user has given the number.
  std::optional<std::uint64_t> runs;
  RunLimits limits;
  /// If the limits leave a choice and these are not known, a first run shows them, and does not count.
  std::optional<Costs> costs;
  std::uint64_t warmup = 0;
  /// Called when the point has the runs that were asked for, has gone wrong, or the budget has ended. It may
  /// add points and change goals.
  std::function<bool()> look;

  /// No further look is begun that would end after the point has taken this long.
  double patience_ns = never_ns;
  /// Whether the runs so far would answer anything. While they would not, the patience is three times as
  /// long.
  std::function<bool()> says_something;
  double most_ns = never_ns;  ///< its own budget
  /// If a process is slow to start, one long run may do, whose stretches then stand for runs.
  bool may_use_one_process = false;
  bool is_calibration = false;  ///< the first point decides that for its experiment
};

/// Where a study says what it wants measured, and reads the results. The lab decides what to run and when to
/// stop. Nothing is written before the first `measure`.
class Lab {
 public:
  /// One point.
  using Handle = std::size_t;
  /// What `measure` throws in a dry run.
  struct DryRun {};

  explicit Lab(StudyOptions options);

  [[nodiscard]] Request& request() { return options_.request; }
  [[nodiscard]] const StudyOptions& options() const { return options_; }
  [[nodiscard]] const MachineRecord& machine() const { return machine_; }
  [[nodiscard]] const std::string& started() const { return started_; }
  /// The number that the user has given, or else the study's own.
  [[nodiscard]] std::uint64_t runs(std::uint64_t usual) const { return options_.runs.value_or(usual); }
  Conditions conditions() { return conditions_for(options_.request.batch); }

  /// A built-in workload, with defaults for the parameters that are not given.
  Stage built_in(std::string_view workload, const std::map<std::string, Value>& given = {});
  /// The subject with what puts it into a condition.
  Point under(const Subject& subject, Condition condition);

  /// The first point of an experiment decides its CPUs and its warm-up. The types of the point's stages must
  /// outlive the lab. A point that it has already keeps its handle and its goal.
  Handle add(const std::string& experiment, std::uint64_t cpus, Point point, Goal goal);
  /// Changes the goal's number of runs.
  void want(Handle point, std::optional<std::uint64_t> runs);
  /// Takes no more runs of it.
  void close(Handle point) { points_.at(point).is_open = false; }

  /// Returns when every goal is met or the budget is spent. If a signal stops it, it throws Stopped, and what
  /// was finished can be read.
  void measure();
  [[nodiscard]] bool has_time_for(double ns) const;

  // The results hold only this command's runs, since the machine was in another state on another day. They
  // last until the next `measure`.

  /// A row for each phase.
  [[nodiscard]] std::span<const PointSummary> rows(Handle point) const { return points_.at(point).rows; }
  [[nodiscard]] Protocol protocol(Handle point) const { return protocol_of(points_.at(point).point); }
  [[nodiscard]] Failure failure(Handle point) const;
  [[nodiscard]] const RunNotes& notes(Handle point) const;
  /// What measuring it has taken.
  [[nodiscard]] double spent_ns(Handle point) const { return points_.at(point).spent_ns; }
  /// The share of a study's error rate that the point's present look may spend.
  [[nodiscard]] double share_of_error(Handle point) const;

  /// What the runs that count show of one phase.
  struct Evidence {
    std::vector<std::vector<double>> contrasts;  ///< for each of the protocol's, a value for each run
    std::vector<std::vector<RunResult>> arms;    ///< for each arm, its runs
    bool is_from_one_process = false;            ///< the contrasts' values are those of stretches of one run
  };
  const Evidence& evidence(Handle point, std::size_t phase);

  /// The points so far, checked against this machine, and the runs that they begin with.
  [[nodiscard]] Agenda agenda() const;
  [[nodiscard]] Runs first_runs(const Agenda& planned) const;
  /// The rows of these points, by experiment and in the order of their parameters.
  [[nodiscard]] std::vector<ExperimentSummary> summaries(std::span<const Handle> points) const;
  /// Commits answers, with the builds that they are about, and renews the store's `summary` table.
  void store(std::vector<AnswerRecord> answers);

 private:
  struct Asked {
    std::size_t experiment = 0;
    std::size_t position = 0;
    Point point;
    Goal goal;
    bool is_open = true;
    bool is_one_process = false;
    std::uint64_t uncounted = 0;  ///< 1 if its first run only shows the costs
    std::optional<RunSize> size;
    std::size_t sized_at = 0;  ///< the first run of that size
    std::size_t look = 0;      ///< the next
    double spent_ns = 0;
    std::vector<PointSummary> rows;
    std::vector<Evidence> evidence;  ///< by phase

    [[nodiscard]] std::uint64_t runs() const { return rows.front().runs.size(); }
    [[nodiscard]] double run_ns() const;
  };
  struct Group {
    std::string name;
    std::uint64_t cpus = 0;
    std::map<std::uint64_t, Handle> handles;  ///< by key
    std::vector<Handle> points;
    ExperimentSummary summary;  ///< without its rows
  };

  // In goals.cpp: what to run, and when to stop.
  [[nodiscard]] std::uint64_t runs_wanted(const Asked& asked) const;
  [[nodiscard]] std::vector<Handle> next_points() const;
  void resize(Asked& asked, const RunSize& size) const;
  void size_first(Asked& asked) const;
  /// Returns whether it has changed their size.
  bool size_by_runs(Asked& asked) const;
  void review(Handle point);

  void take_runs(std::span<const Handle> points);
  void read_results(Group& group, ExperimentRecord record, const Store::Ids& ids);

  StudyOptions options_;
  MachineRecord machine_;
  std::string started_;
  Registry built_ins_;
  std::deque<Asked> points_;
  std::vector<Group> groups_;
  std::map<std::string, std::size_t> group_by_name_;
  std::optional<Batch> batch_;
};

}  // namespace rib
