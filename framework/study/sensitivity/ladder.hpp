#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "report/chart.hpp"
#include "report/sheet.hpp"
#include "study/lab.hpp"
#include "study/sensitivity/response.hpp"

namespace rib {

/// The amounts of one trasher that are worth trying.
struct Reach {
  std::uint64_t least = 0;
  std::uint64_t core = 0;  ///< clears what the core itself has of the resource
  std::uint64_t most = 0;

  /// Nothing, and from the least up to `core` in steps of this factor.
  [[nodiscard]] std::vector<std::uint64_t> first_amounts(std::uint64_t factor) const;
  /// The next amount above one; none above `most`.
  [[nodiscard]] std::optional<std::uint64_t> above(std::uint64_t amount) const;
};

/// `up_to_bytes` also limits the pages to that extent, and the branches to one for each 16 B.
PerResource<Reach> reaches_for(const Conditions& conditions, std::uint64_t page_bytes,
                               std::optional<std::uint64_t> up_to_bytes);

/// Where to measure next: between rungs where the curve bends, and above the last while it still rises or is
/// clearly below `ceiling`, a slowdown that more of this trasher is known to reach.
std::vector<std::uint64_t> amounts_to_add(std::span<const Rung> rungs, const Reach& reach, double ceiling);

/// One subject under rising amounts of each trasher, and in each condition. A function and a program differ
/// in which amounts they try, and in what a rung says of them.
class Ladder {
 public:
  /// The lab must outlive it.
  Ladder(Lab& lab, Subject subject, const PerResource<Reach>& reaches)
      : lab_(lab), subject_(std::move(subject)), reaches_(reaches) {}
  virtual ~Ladder() = default;

  /// Looks at the rungs so far. Returns whether it has asked for more.
  virtual bool climb() = 0;
  virtual void find_causes() {}

  /// Adds the rung's figures to a row for people, and returns the flags to show with them.
  virtual std::vector<std::string> describe_rung(Sheet& sheet, const Rung& rung) const = 0;
  [[nodiscard]] virtual Chart::Axis axis() const = 0;
  [[nodiscard]] virtual Chart::Dot dot_of(const Rung& rung) const = 0;
  /// Why there is no verdict; empty if there is one.
  [[nodiscard]] virtual std::string obstacle(const Response& response, const Failure& failure) const = 0;
  /// Returns the verdict in words, and adds its figures to `row`. It names no cause by a trasher, since each
  /// displaces several things.
  virtual std::vector<std::string> conclude(const Response& response, std::size_t phase, Sheet& row) = 0;

  [[nodiscard]] const Subject& subject() const { return subject_; }
  [[nodiscard]] std::vector<Lab::Handle> points() const;
  /// The worst of its points'.
  [[nodiscard]] Failure failure() const;
  [[nodiscard]] Response response(std::size_t phase) const;

 protected:
  /// Gives the lab the subject under a trasher. `resource` is empty for a condition.
  virtual Lab::Handle add(const std::string& experiment, Stage trasher, std::optional<std::size_t> resource,
                          double quantum_ns) = 0;
  /// Returns whether the rung is new. A function has no quantum.
  bool add_rung(std::size_t resource, std::uint64_t amount, double quantum_ns = 0);
  /// Empty if the condition lies beyond the reach.
  std::optional<Lab::Handle> add_condition(Condition condition, double quantum_ns = 0);

  struct Step {
    Lab::Handle point = 0;
    double quantum_ns = 0;
  };
  Lab& lab_;
  Subject subject_;
  PerResource<Reach> reaches_;
  PerResource<std::map<std::uint64_t, Step>> rungs_;
  std::map<Condition, std::map<double, Step>> conditions_;  ///< by quantum
};

/// Each adds its first points to the lab.
std::unique_ptr<Ladder> ladder_of_function(Lab& lab, Subject subject, const PerResource<Reach>& reaches);
std::unique_ptr<Ladder> ladder_of_program(Lab& lab, Subject subject, const PerResource<Reach>& reaches);

}  // namespace rib
