#pragma once

// How much slower is a function or a program when it is not warm, and from what amount of each kind of
// trashing?

#include <memory>
#include <optional>
#include <vector>

#include "study/driver.hpp"
#include "study/sensitivity/ladder.hpp"

namespace rib {

class SensitivityStudy : public Study {
 public:
  /// The lab must outlive it.
  SensitivityStudy(Lab& lab, std::vector<Subject> subjects, std::optional<std::uint64_t> up_to_bytes);

  void ask() override;
  Findings answer() override;

 private:
  Lab& lab_;
  std::vector<std::unique_ptr<Ladder>> ladders_;
};

}  // namespace rib
