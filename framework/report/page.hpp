#pragma once

#include <string>

#include "stats/summary.hpp"
#include "store/profile_records.hpp"
#include "store/store.hpp"

namespace rib {

struct Page {
  std::string html;
  std::string missing_pictures;  ///< why the page has none; empty if it has them
};

/// One self-contained page about everything in a store. It has no script and fetches nothing.
Page make_page(const Store& store, const std::string& title, std::vector<ProfileRun> profiles = {},
               Calibration calibration = Calibration::left_out);

}  // namespace rib
