#pragma once

#include <deque>

#include "study/driver.hpp"
#include "study/explain/explain.hpp"

namespace rib::explain {

struct Question {
  std::string operand;
  std::vector<Subject> subjects;
  After after;
  std::optional<double> budget_ns;  ///< which the subjects share
  std::optional<std::filesystem::path> footprint_file;
  std::optional<std::filesystem::path> folded_file;
  std::filesystem::path folder;  ///< for the linker's orders
  std::string ab_options;        ///< what `rib ab` needs to build and set the same subject
};

/// An inquiry for each subject.
class Study : public rib::Study {
 public:
  /// Throws InputError for subjects that cannot be explained.
  Study(Lab& lab, Question question);

  void ask() override;
  void foresee() override;
  Findings answer() override;

 private:
  Answer answer_of(const Explanation& explanation, Findings& findings) const;

  Lab& lab_;
  Question question_;
  std::deque<Inquiry> inquiries_;
};

}  // namespace rib::explain
