#pragma once

// Can two programs share a machine?

#include <array>

#include "study/predict/pairs.hpp"
#include "study/program.hpp"

namespace rib::prediction {

/// Takes each program as the victim on one core, and then each on two.
std::vector<std::string> describe_programs(std::span<const Pair> pairs);

class CommandsStudy : public rib::Study {
 public:
  /// The lab must outlive it.
  CommandsStudy(Lab& lab, std::array<Subject, 2> programs);

  void ask() override;
  void foresee() override { plan(); }
  Findings answer() override;

 private:
  void plan();
  Pair pair_at(std::size_t placement, std::size_t victim);

  Lab& lab_;
  std::array<Subject, 2> programs_;
  std::vector<Trial> trials_;
  std::vector<Lab::Handle> points_;  ///< by placement
};

}  // namespace rib::prediction
