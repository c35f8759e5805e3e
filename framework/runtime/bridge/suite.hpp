#pragma once

#include <rib/google/seam.hpp>
#include <string>
#include <vector>

#include "runtime/bridge/offer.hpp"

namespace rib::bridge {

/// The benchmarks of a Google Benchmark suite. If it has a `main`, that runs until it asks for them to be
/// run, and goes on when this process exits. Throws InputError if it fails before.
std::vector<Offer> offers_of_suite(suite::Suite& suite, const std::string& path);

}  // namespace rib::bridge
