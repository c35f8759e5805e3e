#pragma once

// Did my change help, and which implementation wins? The subjects take turns on one CPU until the runs tell.

#include <deque>
#include <memory>

#include "study/ab/comparisons.hpp"
#include "study/ab/turns.hpp"
#include "study/driver.hpp"

namespace rib::ab {

class Study : public rib::Study {
 public:
  /// Both must outlive it.
  Study(Lab& lab, Sides& sides, Question question);

  void ask() override;
  Findings answer() override;

 private:
  /// Passes the rows without comparing their times.
  void pass_same_code(bool must_run);
  /// Gives the lab the point in which its sides take turns, without those that have failed.
  void begin(Pairing& pairing);
  /// Returns whether it needs no more runs.
  bool look(Pairing& pairing);
  void leave_out(Pairing& pairing, const Failure& failure);
  /// Returns whether the verdicts are settled.
  bool judge(const Pairing& pairing);
  [[nodiscard]] std::span<Comparison> phases_of(const Pairing& pairing);

  Lab& lab_;
  Sides& sides_;
  Comparisons found_;
  std::deque<Pairing> pairings_;
  std::unique_ptr<Turns> turns_;
};

}  // namespace rib::ab
