#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "base/quantile.hpp"
#include "base/text.hpp"

namespace rib::test {

/// The standard output of a command that must succeed.
inline std::string output_of(const std::vector<std::string>& command,
                             const std::filesystem::path& folder = ".") {
  const ProcessResult result = run_process(command, {}, folder);
  if (result.status != 0) throw std::runtime_error(command.front() + " failed: " + result.err);
  return result.out;
}

/// Runs both, each first in every second round, so that neither gains by its place.
template <class Ours, class Theirs>
void take_turns(int rounds, Ours ours, Theirs theirs) {
  for (int round = 0; round < rounds; ++round) {
    if (round % 2 == 0) ours();
    theirs();
    if (round % 2 != 0) ours();
  }
}

/// Prints what both sides have read in the same rounds, and returns the median of the rounds' ratios.
inline double paired_ratio(std::string_view what, const std::vector<double>& ours,
                           const std::vector<double>& theirs) {
  std::vector<double> ratios(ours.size());
  std::ranges::transform(ours, theirs, ratios.begin(), std::divides());
  fmt::print("  {}: RIB {:.1f}, peer {:.1f}; ratios {:.2f}\n", what, median(ours), median(theirs),
             fmt::join(ratios, " "));
  return median(ratios);
}

/// Prints a figure beside its target, and returns whether it meets it.
inline bool at_most(std::string_view what, double measured, double limit) {
  fmt::print("  {}: {:.4g} (at most {}){}\n", what, measured, limit, measured <= limit ? "" : " MISSED");
  return measured <= limit;
}
inline bool at_least(std::string_view what, double measured, double limit) {
  fmt::print("  {}: {:.4g} (at least {}){}\n", what, measured, limit, measured >= limit ? "" : " MISSED");
  return measured >= limit;
}
/// Unlike &&, a list has all its figures measured, in order.
inline bool all_met(std::initializer_list<bool> targets) { return std::ranges::count(targets, false) == 0; }

/// Measures the targets of these names, or all if none is named.
inline bool meets_chosen(const std::map<std::string, std::function<bool()>>& targets,
                         const std::vector<std::string>& chosen) {
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const auto& [name, target] : targets) names.push_back(name);
  for (const std::string& name : chosen) {
    if (!targets.contains(name))
      throw std::runtime_error(fmt::format("there is no target '{}'; {}", name, suggest(name, names)));
  }
  bool are_met = true;
  for (const std::string& name : chosen.empty() ? names : chosen) {
    fmt::print("{}\n", name);
    are_met &= targets.at(name)();
  }
  return are_met;
}

/// The exit status for a benchmark that returns whether it met its targets.
template <class Benchmark>
int status_of(Benchmark benchmark) {
  try {
    const bool met = benchmark();
    fmt::print("{}\n", met ? "Targets met" : "TARGET MISSED");
    return met ? 0 : 1;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}

}  // namespace rib::test
