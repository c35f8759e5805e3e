#pragma once

#if defined(__x86_64__)
#include "counters/arch/x86_64.hpp"
#else
#include "counters/arch/aarch64.hpp"
#endif
