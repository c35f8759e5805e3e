#pragma once

#include <filesystem>
#include <functional>

#include "run/stop_signals.hpp"
#include "store/store.hpp"

namespace rib {

/// Has `write` add a result to a store. If `gives_up` while another program has that locked, the result is
/// kept beside it.
inline void add_or_keep(const std::filesystem::path& path, const std::function<void(Store&)>& write,
                        const std::function<bool()>& gives_up) {
  try {
    Store store = Store::open_or_create(path, gives_up);
    write(store);
  } catch (const StoreBusy&) {
    Store::keep_beside(path, write);
  }
}

/// The same, giving up at a signal. Returns that, or 0.
inline int add_or_keep(const std::filesystem::path& path, const std::function<void(Store&)>& write) {
  StopSignals signals;
  add_or_keep(path, write, [&] { return signals.received() != 0; });
  return signals.received();
}

}  // namespace rib
