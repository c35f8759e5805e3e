#pragma once

// The workloads of a loaded plug-in, alike whichever interface it was written for: the C++ SDK, the C one, or
// Google Benchmark's.

#include <cfenv>
#include <functional>
#include <memory>
#include <rib/workload.hpp>
#include <string>
#include <vector>

namespace rib::bridge {

/// How long Google Benchmark would run a workload.
struct Length {
  double warm_up_ns = 0;
  double least_ns = 0.5e9;
  std::int64_t iterations = 0;  ///< if above 0, exactly so many, however long they take
};

/// How a workload that iterates is sampled.
struct Batches {
  double ns = 0;         ///< about what a sample takes; with 0 it is one iteration
  bool is_long = false;  ///< the samples add up to a long run, so their size may change
};

/// A constructed workload.
struct Made {
  std::unique_ptr<Workload> workload;
  /// If it is set, call it after the last sample. It may throw as `run` may, and returns encoded `Remarks`.
  std::function<std::string()> finish = {};
  /// If it is set, call it just before the timed calls of a long run.
  std::function<void()> restart = {};
  Length length = {};
};

struct Offer {
  std::string name;
  std::string help;
  bool iterates = false;    ///< it can time a batch of iterations as one sample
  bool is_bridged = false;  ///< it does not come from the C++ SDK
  std::function<Declaration()> declare;
  std::function<Needs(const Setup&)> needs;
  std::function<Made(const Setup&, Batches)> create;
  femode_t mode = {};  ///< of floating-point arithmetic, as its plug-in has set it
};

/// In the order of their registration. An empty path gives the built-in ones. The first call for a plug-in
/// loads it into this process, and so runs its code. Throws InputError if it is no plug-in of this release.
const std::vector<Offer>& offers_of(const std::string& plugin);

inline constexpr std::string_view rebuild_it = "was built for another release of RIB; rebuild it";

/// The variable that holds the arguments for a suite's `main`, a line each.
inline constexpr const char* main_arguments_variable = "RIB_MAIN_ARGS";

}  // namespace rib::bridge
