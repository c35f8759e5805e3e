#pragma once

// What is known of one workload, as a victim and as a neighbour. Two portraits give their pair's slowdown.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "study/sensitivity/response.hpp"

namespace rib {

/// A phase of the workload `sentinel`, which holds some of one resource and times its use.
struct Guard {
  std::string_view phase;
  std::string_view resource;
};

inline constexpr auto guards = std::to_array<Guard>({{"near_data", "data"},
                                                     {"far_data", "data"},
                                                     {"near_code", "code"},
                                                     {"far_code", "code"},
                                                     {"near_tlb", "translations"},
                                                     {"far_tlb", "translations"},
                                                     {"history", "branches"},
                                                     {"small_data", "data"},
                                                     {"middle_data", "data"},
                                                     {"small_code", "code"},
                                                     {"short_history", "branches"},
                                                     {"long_history", "branches"},
                                                     {"vectors", "vector-units"},
                                                     {"clock", "clock"}});
using PerGuard = std::array<double, guards.size()>;

/// What one call of a neighbour does to the guards.
struct Disturbance {
  PerGuard losses{};  ///< each one's slowdown, less 1
  PerGuard errors{};  ///< their standard errors; unknown after one run
  double ns = unknown;
};

/// A yardstick is a built-in neighbour, beside which both the guards and the victim are measured.
struct Observation {
  Disturbance disturbance;
  double slowdown = unknown;  ///< the victim's
  bool only_waits = false;
};

/// How a victim's loss goes with the guards' losses.
struct VictimModel {
  std::string phase;  ///< empty if the workload declares none
  std::vector<Observation> observations;
  double error_share = 0;  ///< of a predicted harm, from predicting each observation by the others
  bool is_near_floor = false;
  bool is_from_one_run = false;
};

/// A victim beside one neighbour, run together.
struct MeasuredPair {
  std::string phase;
  std::string neighbour;  ///< the name and key of its portrait
  std::uint64_t neighbour_key = 0;
  Estimate slowdown;
  double interfere_ns = unknown;
  std::vector<std::string> flags;
};

struct Portrait {
  std::string name;
  std::uint64_t key = 0;  ///< of its workloads, their builds and their values
  bool awake = false;
  std::vector<std::string> workloads;
  std::vector<std::uint32_t> code_lines;  ///< hashes of file and place, in order; none if it was not traced
  std::uint64_t generated_lines = 0;      ///< of code that lies in no file, which no neighbour runs too

  std::vector<VictimModel> as_victim;     ///< for each phase
  std::vector<Disturbance> as_neighbour;  ///< at most one
  PerResource<double> amounts{};          ///< what it touches or displaces, in the units of the trashers
  double warm_ns = unknown;            ///< of a call by itself; known only of a neighbour that is no command
  std::vector<MeasuredPair> measured;  ///< with it as the victim
};

std::string encode_portraits(const std::vector<Portrait>& portraits);
/// Throws InputError for what another release, with other guards, has written.
std::vector<Portrait> decode_portraits(const std::string& text);

}  // namespace rib
