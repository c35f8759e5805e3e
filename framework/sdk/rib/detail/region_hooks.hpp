#pragma once

// How a region finds the library that `rib profile` preloads. A change to these types renames the symbol, so
// that an earlier program finds none.

#include <dlfcn.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace rib {  // not nested in one line, for C++11
namespace detail {

/// Where the profiler keeps its opening readings.
struct RegionState {
  std::uint64_t words[16];
};

struct RegionHooks {
  void (*open)(RegionState& state, const char* name, std::size_t length);
  void (*close)(const RegionState& state);
};

/// A weak symbol would be simpler, but the linker settles it as null in a position-dependent program.
[[gnu::noinline, gnu::cold]] inline std::uintptr_t find_region_hooks() noexcept {
  const int error = errno;
  void* const hooks = dlsym(RTLD_DEFAULT, "rib_region_hooks_1");
  if (hooks == nullptr) dlerror();  // the failure is not the program's
  errno = error;
  return reinterpret_cast<std::uintptr_t>(hooks);
}

/// Null outside `rib profile`, for the price of one load. It works before `main` too.
[[gnu::always_inline]] inline const RegionHooks* region_hooks() noexcept {
  constexpr std::uintptr_t not_sought = 1;
  static std::uintptr_t known = not_sought;
  std::uintptr_t hooks = __atomic_load_n(&known, __ATOMIC_RELAXED);
  if (__builtin_expect(hooks == 0, 1)) return nullptr;
  if (hooks == not_sought) {
    hooks = find_region_hooks();
    __atomic_store_n(&known, hooks, __ATOMIC_RELAXED);
  }
  return reinterpret_cast<const RegionHooks*>(hooks);
}

}  // namespace detail
}  // namespace rib
