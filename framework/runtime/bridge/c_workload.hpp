#pragma once

#include <rib/rib.h>

#include <vector>

#include "runtime/bridge/offer.hpp"

namespace rib::bridge {

/// The workloads of a plug-in's list of entries. Throws InputError if one is incomplete, or of another
/// release.
std::vector<Offer> offers_of_c(const rib_entry* latest);

}  // namespace rib::bridge
