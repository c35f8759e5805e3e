#pragma once

#include <filesystem>
#include <functional>

#include "run/stop_signals.hpp"
#include "store/store.hpp"

namespace rib {

/// Has `write` add a result to a store. If a signal comes while another program has that locked, the result
/// is kept beside it. Returns the signal, or 0.
inline int add_or_keep(const std::filesystem::path& path, const std::function<void(Store&)>& write) {
  StopSignals signals;
  try {
    Store store = Store::open_or_create(path, [&] { return signals.received() != 0; });
    write(store);
  } catch (const StoreBusy&) {
    Store::keep_beside(path, write);
  }
  return signals.received();
}

}  // namespace rib
