#pragma once

#include <ostream>

#include "report/table.hpp"
#include "store/profile_store.hpp"
#include "store/store.hpp"

namespace rib {

/// Writes a row for every sample in the store, followed by those of `profiles` and of its probes.
void export_samples(std::ostream& out, const Store& store, Format format,
                    const ProfileStore* profiles = nullptr);

}  // namespace rib
