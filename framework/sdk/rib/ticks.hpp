#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <rib/arch/x86_64.hpp>
#elif defined(__aarch64__)
#include <rib/arch/aarch64.hpp>
#else
#error "RIB runs on x86-64 and AArch64"
#endif

namespace rib {

/// A reading of the constant-rate timer, or a difference of two. Ticks are not core cycles.
using Ticks = std::uint64_t;

/// Reads the timer after all earlier instructions have finished and before any later one starts.
[[gnu::always_inline]] inline Ticks tick() { return detail::fenced_tick(); }

}  // namespace rib
