#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "study/explain/explain.hpp"

namespace rib::explain {

/// How much slower the call is.
std::string describe_total(const Explanation& explanation);
/// Why, as far as interventions have shown it, and what they could not show.
std::vector<std::string> describe_causes(const Explanation& explanation);
/// The paths that hold most of the extra time, or why they are not known.
std::vector<std::string> describe_losses(const Explanation& explanation);
/// What was traced, and what is missing from that.
std::vector<std::string> describe_footprint(const Explanation& explanation);

/// The symbols of the call's functions, a line each, in the order of their first use. Empty unless code is a
/// large cause.
std::string linker_order(const Explanation& explanation);
/// A line for the costliest path, and one for each large cause. `order_file` holds `linker_order`, if that is
/// not empty.
std::vector<std::string> advise(const Explanation& explanation, const std::filesystem::path& order_file);

}  // namespace rib::explain
