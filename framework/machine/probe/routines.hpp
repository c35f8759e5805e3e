#pragma once

#include <memory>

#include "machine/probe/search/machine.hpp"
#include "machine/probe/stopwatch.hpp"

namespace rib::probe {

/// The routine as code for this processor. `stopwatch` must outlive the trial.
std::unique_ptr<TimedLoop> make_trial(const Routine& routine, const Stopwatch& stopwatch);

}  // namespace rib::probe
