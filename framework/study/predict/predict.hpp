#pragma once

// What will that neighbour cost a victim? Pairs are measured, or inferred from each workload's portrait.

#include <optional>
#include <string>
#include <vector>

#include "study/driver.hpp"
#include "study/predict/sides.hpp"
#include "study/predict/stored.hpp"
#include "study/predict/yardsticks.hpp"

namespace rib::prediction {

struct Options {
  enum class Way {
    measure,   ///< every pair, and learn no portrait
    cheapest,  ///< learn the portraits, and measure pairs for as long as that took
    validate,  ///< infer every pair, and measure it too
  };

  Way way = Way::measure;
  bool awake = false;
  std::optional<std::uint64_t> up_to_bytes;
  std::string subject;  ///< of the answer
};

class Study : public rib::Study {
 public:
  /// A run's slowdown depends far more on when it was taken than on its samples, so runs are many and short.
  static constexpr std::uint64_t usual_runs = 8;

  /// The lab must outlive it. The pairs of `earlier` answers serve to remove the bias of inference.
  Study(Lab& lab, const std::vector<Side>& sides, const Options& options,
        std::span<const AnswerRecord> earlier);

  void ask() override;
  void foresee() override { plan(); }
  Findings answer() override;

 private:
  static constexpr std::uint64_t victim_repeats = 8;
  static constexpr std::uint64_t sentinel_repeats = 3;
  /// A victim's model is an average over many yardsticks, but a disturbance or a pair is one point, and needs
  /// more runs.
  static constexpr std::uint64_t direct_factor = 4;

  struct Measured {
    Side side;
    Portrait portrait;
    bool has_whole_footprint = false;
    double timed_ns = 0;  ///< of a call by itself
    bool has_failed_alone = false;
    std::string obstacle;                      ///< to its part as a victim
    std::vector<Lab::Handle> observations;     ///< it beside each yardstick
    std::vector<Lab::Handle> alone;            ///< each member of a neighbour by itself
    std::optional<Lab::Handle> reading;        ///< the sentinel beside it
    std::map<std::size_t, Lab::Handle> pairs;  ///< it beside the neighbours that it is measured with

    /// Whether the footprint is that of all that it does as a neighbour.
    [[nodiscard]] bool is_traced_whole(const Disturbance& disturbance) const;
  };

  static std::string phase_name(const WorkloadType& type, std::size_t phase);
  [[nodiscard]] bool learns() const { return options_.way != Options::Way::measure; }
  void plan();
  Lab::Handle add_beside(const Subject& subject, const Side& neighbour);
  void add_pair(Measured& victim, std::size_t neighbour);
  void add_alone(Measured& one);
  /// Puts its warm time and its measured pairs into its portrait.
  void record_measurements(Measured& one) const;
  std::vector<Pair> pairs();
  [[nodiscard]] std::vector<Portrait> portraits() const;
  /// Whether a point that a pair needs has failed.
  [[nodiscard]] bool has_failures() const;

  // In learning.cpp: what only --all and --validate do.
  static Subject sentinel_for(Lab& lab);
  void learn();
  void measure_cheap_pairs();
  void trace(Measured& one);
  Lab::Handle add_beside(const Subject& subject, const Yardstick& yardstick);
  void add_yardstick(const Yardstick& yardstick);
  /// Returns whether it added one.
  bool extend_yardsticks();
  void measure(std::uint64_t runs, std::uint64_t direct_runs);
  [[nodiscard]] std::optional<Disturbance> disturbance_at(Lab::Handle point) const;
  [[nodiscard]] double equivalent_amount(const Disturbance& disturbance, std::size_t resource) const;
  void portray(Measured& one) const;

  Lab& lab_;
  Options options_;
  PerResource<Reach> reaches_{};
  Gallery gallery_;  ///< what the store knew before
  Subject sentinel_;
  std::vector<Yardstick> yardsticks_;
  std::vector<Lab::Handle> calibration_;  ///< the sentinel beside each yardstick
  std::vector<Measured> measured_;
  bool is_complete_ = false;
};

}  // namespace rib::prediction
