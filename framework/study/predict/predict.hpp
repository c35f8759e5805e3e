#pragma once

// What will that neighbour cost a victim, without running them together?

#include <optional>
#include <string>
#include <vector>

#include "study/driver.hpp"
#include "study/predict/pairs.hpp"
#include "study/predict/yardsticks.hpp"

namespace rib::prediction {

/// One or more subjects that run one after the other, and the parts that they play.
struct Side {
  std::string name;
  std::string distinction;
  std::vector<Subject> members;  ///< a victim has one
  bool is_victim = false;
  bool is_neighbour = false;
};

/// The victims, and then the neighbours. `neighbours` has a list for each file; taken `together`, each point
/// of one file joins each combination of the files before it.
std::vector<Side> sides_of(const std::vector<Subject>& victims,
                           const std::vector<std::vector<Subject>>& neighbours, bool together);
/// Each in both parts.
std::vector<Side> sides_of(const std::vector<std::vector<Subject>>& files);

struct Options {
  bool validates = false;  ///< also measure each pair
  bool awake = false;
  std::optional<std::uint64_t> up_to_bytes;
  std::string subject;  ///< of the answer
};

class Study : public rib::Study {
 public:
  /// A run's slowdown depends far more on when it was taken than on its samples, so runs are many and short.
  static constexpr std::uint64_t usual_runs = 8;

  /// The lab must outlive it.
  Study(Lab& lab, const std::vector<Side>& sides, const Options& options);

  void ask() override;
  void foresee() override { plan(); }
  Findings answer() override;

 private:
  struct Measured {
    Side side;
    Portrait portrait;
    bool has_whole_footprint = false;
    double timed_ns = 0;  ///< of a call by itself
    bool has_failed_alone = false;
    std::string obstacle;                            ///< to its part as a victim
    std::vector<Lab::Handle> observations;           ///< it beside each yardstick
    std::vector<Lab::Handle> alone;                  ///< each member of a neighbour by itself
    std::optional<Lab::Handle> reading;              ///< the sentinel beside it
    std::map<std::size_t, Lab::Handle> validations;  ///< it beside each neighbour

    /// Whether the footprint is that of all that it does as a neighbour.
    [[nodiscard]] bool is_traced_whole(const Disturbance& disturbance) const;
  };

  void plan();
  std::vector<Pair> pairs();
  /// Of those that could be measured.
  [[nodiscard]] std::vector<Portrait> portraits() const;
  /// Whether a point that a pair needs has failed.
  [[nodiscard]] bool has_failures() const;
  void trace(Measured& one);
  Lab::Handle add_beside(const Subject& subject, const Side& neighbour);
  Lab::Handle add_beside(const Subject& subject, const Yardstick& yardstick);
  void add_alone(Measured& one);
  void add_yardstick(const Yardstick& yardstick);
  /// Returns whether it added one.
  bool extend_yardsticks();
  void measure(std::uint64_t runs, std::uint64_t direct_runs);
  [[nodiscard]] std::optional<Disturbance> disturbance_at(Lab::Handle point) const;
  [[nodiscard]] double equivalent_amount(const Disturbance& disturbance, std::size_t resource) const;
  void portray(Measured& one) const;

  Lab& lab_;
  Options options_;
  PerResource<Reach> reaches_;
  Subject sentinel_;
  std::vector<Yardstick> yardsticks_;
  std::vector<Lab::Handle> calibration_;  ///< the sentinel beside each yardstick
  std::vector<Measured> measured_;
  bool is_complete_ = false;
};

}  // namespace rib::prediction
