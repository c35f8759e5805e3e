#pragma once

#include <linux/perf_event.h>

#include "counters/event.hpp"

namespace rib::counters {

/// How the direct back end asks the kernel for an event of the calling CPU's kind. Throws Unavailable.
perf_event_attr attributes_of(const Event& event, bool leads, bool user_reads);

}  // namespace rib::counters
