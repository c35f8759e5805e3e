#pragma once

// What a performance model needs besides geometry. Ordinary workloads measure it, at sizes that the search
// has found.

#include <functional>
#include <map>
#include <rib/declaration.hpp>
#include <string>

#include "machine/probe/result.hpp"
#include "machine/probe/search/observer.hpp"

namespace rib::probe {

struct CostSource {
  std::string workload;
  std::map<std::string, Value> parameters;  ///< the others keep their defaults
  std::string figure;                       ///< empty for the nanoseconds of one operation
};

/// Constructs the workload, and returns what takes one sample of it. Either may throw the reason why not.
using StartWorkload = std::function<std::function<double()>(const CostSource&)>;

/// Adds a finding for each cost to `result`, which holds the geometry.
void add_costs(Result& result, Observer& observer, const StartWorkload& start, const Listener& listener = {});

}  // namespace rib::probe
