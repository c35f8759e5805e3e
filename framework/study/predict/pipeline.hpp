#pragma once

// What does one request cost when its stages alternate on a core, and what does batching win back?

#include <vector>

#include "study/driver.hpp"

namespace rib::prediction {

/// The time of one request in a stage, or in all.
struct StageTime {
  std::string name;
  double warm_ns = unknown;
  Estimate slowdown;
};

struct BatchTimes {
  std::uint64_t batch = 1;
  std::vector<StageTime> stages;  ///< and lastly their total
  std::vector<std::string> flags;
  std::string reason;  ///< why there are no times
};

/// The batches are in rising order.
std::vector<std::string> describe_pipeline(std::span<const BatchTimes> batches);

class PipelineStudy : public rib::Study {
 public:
  /// The lab must outlive it. Throws InputError.
  PipelineStudy(Lab& lab, std::vector<Subject> stages, const std::vector<std::uint64_t>& batches);

  void ask() override { lab_.measure(); }
  Findings answer() override;

 private:
  std::vector<BatchTimes> times();

  Lab& lab_;
  std::vector<Subject> stages_;
  std::string name_;
  std::map<std::uint64_t, Lab::Handle> points_;  ///< by batch
};

}  // namespace rib::prediction
