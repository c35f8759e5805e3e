#pragma once

// The subjects of one comparison, read and matched point by point.

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "study/ab/old_code.hpp"
#include "study/program.hpp"
#include "study/subject.hpp"

namespace rib::ab {

struct Side {
  std::string typed;
  std::string label;            ///< for people: its name, if that tells it from the others, or else as typed
  std::vector<Subject> points;  ///< of the sweep; every side has as many
  bool is_suite = false;        ///< its points are the several workloads of a plug-in
  /// By point, if the reference has the old benchmark file at some and today's at others; else empty.
  std::vector<std::string> files = {};
};

/// Throws InputError unless the two can be compared point by point. Returns a sentence on the parameters in
/// which they differ all the same; empty if there are none.
std::string match(const Side& reference, const Side& other);

/// The reference first. It owns the builds that its subjects refer to.
class Sides {
 public:
  /// With `against`, there is one operand, and the reference is its file as of that git revision. If an
  /// operand holds several workloads, they are paired by name, and `filter` chooses among the names.
  Sides(std::span<const std::string> operands, const std::optional<Against>& against,
        std::span<const std::string> assignments, Request& request, const std::string& filter = "");

  /// Each is a program's line. With `against` there is one, and the reference runs it in the revision's copy.
  Sides(std::span<const std::string> lines, const std::optional<Against>& against,
        const ProgramOptions& options, Request& request);

  [[nodiscard]] Subject::Kind kind() const;
  /// Whether all are provably one code, with the same parameters, unless the runs read files that have
  /// changed.
  [[nodiscard]] bool are_same_code() const;

  [[nodiscard]] const std::vector<Side>& all() const { return all_; }
  /// What `match` said of each; empty for the reference.
  [[nodiscard]] const std::vector<std::string>& mismatches() const { return mismatches_; }
  /// The reference's names that another side lacks.
  [[nodiscard]] const std::vector<std::string>& missing() const { return missing_; }
  /// Sentences on what could not be paired, on the parameters that differ, and on what is taken on trust.
  [[nodiscard]] std::vector<std::string> caveats(bool is_same_code) const;
  /// A sentence that names the two commits; empty without a revision.
  [[nodiscard]] std::string commits() const { return old_code_ ? old_code_->commits() : ""; }
  /// Call it just before the runs. Returns whether they could find a file that has changed since the
  /// revision.
  bool watch_runs() { return old_code_ && kind() == Subject::Kind::function && old_code_->watch_runs(); }
  /// Whether the runs have shown that the sides differ, since each has its own version of such a file.
  bool have_met_a_change() { return old_code_ && old_code_->has_met_a_change(all_.back().points); }
  /// Throws InputError if the runs have shown that a revision's side uses code or data from elsewhere.
  void check_runs();

 private:
  /// Puts the reference first. Returns a second one if both the benchmark file and the code have changed.
  std::optional<Side> read_old_sides(std::span<const std::string> assignments, Request& request);
  /// Returns the names that were chosen.
  std::vector<std::string> pair_by_name(const std::string& filter);

  std::optional<OldCode> old_code_;
  std::deque<WorkloadType> old_commands_;
  std::string on_file_;  ///< a sentence on which benchmark file the old side has
  std::vector<Side> all_;
  std::vector<std::string> mismatches_;
  std::vector<std::string> missing_;
  std::vector<std::string> added_;  ///< the names that the reference lacks
};

}  // namespace rib::ab
