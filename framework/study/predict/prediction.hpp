#pragma once

// Predicts a pair's slowdown from what each does apart. docs/prediction.md explains the method.

#include <string>
#include <vector>

#include "study/predict/portrait.hpp"

namespace rib {

/// Takes at least two observations.
VictimModel learn_model(std::vector<Observation> observations);

/// An interval that reaches further, by this factor, is flagged.
inline constexpr double poor_fit_reach = 1.25;

struct Prediction {
  Estimate slowdown;
  std::string resource;  ///< the one that does most of the harm; empty if there is none, or the fits disagree
  std::vector<std::string> flags;
};

/// The share of the victim's code that the neighbour runs too.
double shared_code_of(const Portrait& victim, const Portrait& neighbour);

Prediction predict(const VictimModel& victim, const Disturbance& neighbour, double shared_code);

}  // namespace rib
