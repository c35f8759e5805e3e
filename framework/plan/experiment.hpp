#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "counters/request.hpp"
#include "plan/experiment_file.hpp"
#include "plan/registry.hpp"
#include "plan/sweep.hpp"

namespace rib {

/// An experiment whose every key and value has been checked. One that a study builds has an empty `file`.
struct Experiment {
  ExperimentFile file;
  std::string name;
  std::string purpose;
  std::string expect;
  std::string published;
  std::uint64_t runs = 0;
  std::uint64_t repeats = 0;
  std::uint64_t warmup = 0;
  std::uint64_t seed = 0;
  std::vector<counters::Request> counters;
  counters::Backend counter_backend = counters::Backend::automatic;
  bool realtime = false;
  bool awake = false;      ///< the vector units are kept in use through interference and idle control
  std::uint64_t cpus = 0;  ///< that the measured workload may use; 0 if the file does not say
  Origin origin = Origin::user;
  std::shared_ptr<Registry> registry;  ///< owns the types that the sweep's points refer to
  Sweep sweep;
};

inline constexpr std::uint64_t most_runs = 100'000;
inline constexpr std::uint64_t most_repeats = 1'000'000'000;

/// Whether a parameter of the file may name the LLC, which must then be measured before it is checked.
bool names_llc(const ExperimentFile& file);

/// `plugins` are loaded as well as those that the file names. One that hangs is given up after `patience_ns`.
Experiment check_experiment(ExperimentFile file, std::span<const Cache> caches,
                            std::span<const std::filesystem::path> plugins = {},
                            double patience_ns = hang_limit_ns());

}  // namespace rib
