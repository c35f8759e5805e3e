#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "plan/plan.hpp"
#include "run/progress.hpp"
#include "run/schedule.hpp"
#include "run/store_lock.hpp"
#include "run/worker.hpp"
#include "store/store.hpp"

namespace rib {

struct BatchOptions {
  std::filesystem::path store;
  std::filesystem::path scratch;
  Cpu cpu;
  bool resume = false;  ///< runs that the store has already count as this command's
  double budget_ns = never_ns;
  double timeout_ns = never_ns;
  /// For a study that answers with whatever it has at the deadline. The run in hand is then finished, so that
  /// a hang cannot pass for a lack of time, and a plug-in that makes no progress for this long counts as
  /// hung.
  std::optional<double> overtime_ns;
  State state;  ///< to keep in the store, in the place of what it has
};

/// Experiments that are checked against this machine. Nothing has been written.
struct Agenda {
  std::vector<Plan> plans;
  std::vector<ExperimentRecord> records;  ///< one for each plan
};

/// Thrown once what was finished is stored. The process should then end by this signal, so that a script
/// which runs rib in a loop stops too.
struct Stopped {
  int signal = 0;
};

/// One command's measuring into one store, which it has to itself. Each run of a point gets a fresh worker.
class Batch {
 public:
  /// Waits while another command measures into the store.
  explicit Batch(BatchOptions options);

  /// Takes those of the wanted runs that this command does not have yet, and none of a point that went wrong.
  /// Returns the ids that the store gave each experiment and its points. It may be called again for more.
  /// It returns early if a signal comes.
  std::vector<Store::Ids> measure(const Agenda& agenda, Runs wanted);

  void throw_if_stopped();
  /// Makes this much of the budget be left.
  void allow(double ns);
  /// Of the budget.
  [[nodiscard]] double left_ns() const;

  [[nodiscard]] Store& store() { return store_; }
  /// The measurements after this one are this command's.
  [[nodiscard]] std::int64_t earlier_measurement() const { return earlier_measurement_; }
  [[nodiscard]] std::size_t failures() const { return failures_; }
  [[nodiscard]] bool must_stop();
  /// Of a point's latest run.
  [[nodiscard]] const RunNotes& notes(std::int64_t point) const;
  void say(std::string_view message) const { progress_.say(message); }

 private:
  struct Unsaved {
    std::size_t experiment;
    std::size_t position;
    FinishedRun run;
  };

  Store open_store();
  void enter(const Agenda& agenda);
  Runs missing_runs(Runs wanted);
  void follow(const Agenda& agenda, Schedule& schedule);
  void take_turn(const Agenda& agenda, Schedule::Turn turn, Schedule& schedule);
  std::optional<FinishedRun> take_run(const Agenda& agenda, std::size_t experiment, std::size_t position,
                                      std::uint64_t run);
  void save(const Agenda& agenda);

  BatchOptions options_;
  double deadline_ns_ = never_ns;  ///< on the monotonic clock
  StopSignals signals_;
  Store store_;
  StoreLock lock_;
  Progress progress_;
  double ticks_per_ns_ = 0;
  double step_ticks_ = 0;
  FileDescriptor layout_pool_;
  std::int64_t earlier_measurement_ = 0;
  State state_;
  State unsaved_state_;
  std::vector<Store::Ids> ids_;                         ///< of the agenda in hand
  std::map<std::int64_t, std::uint64_t> earlier_runs_;  ///< by point
  std::set<std::int64_t> given_up_;                     ///< points
  std::map<std::int64_t, RunNotes> notes_;              ///< by point
  std::vector<Unsaved> unsaved_;
  double next_save_ns_ = 0;
  std::set<std::string> warnings_;  ///< that have been given
  std::size_t failures_ = 0;
  double done_ns_ = 0;
  double planned_ns_ = 0;  ///< for the runs that are left
};

/// For each plan and point, how many of the wanted runs a Batch would take.
std::vector<std::vector<std::uint64_t>> runs_to_take(const Agenda& agenda, const Runs& wanted,
                                                     const BatchOptions& options);

}  // namespace rib
