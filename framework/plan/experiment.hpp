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

/// An experiment file whose every key and value has been checked.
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
  std::shared_ptr<Registry> registry;  ///< owns the types that the sweep's points refer to
  Sweep sweep;
};

inline constexpr std::uint64_t most_runs = 100'000;

/// `plugins` are loaded as well as those that the file names.
Experiment check_experiment(ExperimentFile file, std::span<const Cache> caches,
                            std::span<const std::filesystem::path> plugins = {});

}  // namespace rib
