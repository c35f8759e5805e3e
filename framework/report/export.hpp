#pragma once

#include <ostream>

#include "report/table.hpp"
#include "store/store.hpp"

namespace rib {

/// Writes a row for every sample in the store.
void export_samples(std::ostream& out, const Store& store, Format format);

}  // namespace rib
