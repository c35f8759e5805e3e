#include "machine/probe/costs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "machine/probe/search/inquiry.hpp"

namespace rib::probe {
namespace {

using Samples = std::vector<double>;

constexpr std::size_t short_samples = 51;
constexpr std::size_t long_samples = 5;

class Costs {
 public:
  Costs(Result& result, Observer& observer, const StartWorkload& start, const Listener& listener)
      : result_(result), observer_(observer), start_(start), listener_(listener) {}

  void add_all() {
    // Half of a cache, so that uneven colours and the harness's own data push nothing out.
    add_bandwidths("l1d", true, [&] { return known("l1d_size").measured.value() / 2; });
    add_bandwidths("l2", true, [&] { return known("l2_size").measured.value() / 2; });
    add_bandwidths("l3", false, [&] { return within_l3_bytes(); });
    add_bandwidths("memory", false, [&] { return beyond_l3_bytes(); });
    add("memory_parallelism", "loads", [&] { return parallel_loads(); });
    add("branch_miss", "ns", [&] { return take({"branch-miss", {}, "miss_ns"}, short_samples, true); });
    add("system_call", "ns", [&] { return take({"system-call"}, short_samples, true); });
    add("minor_fault", "ns", [&] { return take({"page-fault"}, short_samples, true); });
    add("major_fault", "ns", [&] {
      return take({"page-fault", {{"kind", std::string("major")}}}, 11, false);
    });
    add("context_switch", "ns", [&] {
      return take({"context-switch", {}, "switch_ns"}, short_samples, true);
    });
    add_core_to_core();
  }

 private:
  [[nodiscard]] Property known(const std::string& quantity) const {
    const Property& finding = *result_.find(quantity);
    if (!finding.measured) throw Inconclusive("needs " + quantity);
    return finding;
  }

  [[nodiscard]] double within_l3_bytes() const {
    const double usable_bytes = known("l3_usable").low.value();
    const double least_bytes = 2 * known("l2_size").measured.value();
    if (usable_bytes < least_bytes)
      throw Inconclusive("too little of the L3 is usable to tell it from the L2");
    return std::max(least_bytes, usable_bytes / 2);
  }

  /// A stream keeps more of a shared L3 than a chase does, since it returns to each line sooner.
  [[nodiscard]] double beyond_l3_bytes() const {
    return std::max(8 * result_.find("l3_usable")->high.value_or(0), static_cast<double>(256 * MiB));
  }

  /// `quiet` suits only samples that are short, and limited by the core.
  Samples take(const CostSource& source, std::size_t count, bool quiet) {
    const std::function<double()> sample = start_(source);
    sample();
    Samples values(count);
    for (double& value : values) {
      if (!quiet) {
        value = sample();
        continue;
      }
      observer_.quietly([&] {
        sample();  // the check for quiet has emptied the L1d
        return value = sample();
      });
    }
    return values;
  }

  void add_bandwidths(const std::string& level, bool quiet, const std::function<double()>& size_bytes) {
    for (const std::string access : {"read", "write"}) {
      add(fmt::format("{}_{}_bandwidth", level, access), "bytes/ns", [&] {
        const auto bytes = static_cast<std::uint64_t>(size_bytes());
        // Long enough for vector units that were asleep to reach their speed during the warm-up.
        const std::uint64_t rounds = std::max<std::uint64_t>(64 * MiB / bytes, 1);
        Samples values = take({"stream", {{"size", bytes}, {"access", access}, {"rounds", rounds}}},
                              quiet ? short_samples : long_samples, quiet);
        for (double& value : values) value = 1 / value;
        return values;
      });
    }
  }

  /// Little's law: the loads in flight are the time of one, over the time between two. Both must be of the
  /// same loads. These walk the page tables, which `memory_latency` leaves out.
  Samples parallel_loads() {
    const auto bytes = static_cast<std::uint64_t>(beyond_l3_bytes());
    const auto line_bytes = static_cast<std::uint64_t>(known("line_size").measured.value());
    const auto chain = [&](std::uint64_t lanes) -> CostSource {
      return {"data-chain",
              {{"allocated", bytes},
               {"accessed", bytes},
               {"granularity", 2 * line_bytes},  // so that no neighbouring line is of use
               {"lanes", lanes}}};
    };
    const double latency_ns = median(take(chain(1), 3, false));
    Samples values = take(chain(64), long_samples, false);
    for (double& value : values) value = latency_ns / value;
    return values;
  }

  /// A guest's CPUs move among the host's cores, and this time moves with them. So it is read before every
  /// other cost, each time with a new thread.
  void read_core_to_core() {
    if (!core_to_core_.reason.empty()) return;
    try {
      core_to_core_ns_.push_back(median(take({"core-to-core"}, short_samples, false)));
    } catch (const std::exception& error) {
      core_to_core_.reason = error.what();
    }
  }

  void add_core_to_core() {
    read_core_to_core();
    if (core_to_core_.reason.empty()) {
      core_to_core_.measured = median(core_to_core_ns_);
      core_to_core_.low = std::ranges::min(core_to_core_ns_);
      core_to_core_.high = std::ranges::max(core_to_core_ns_);
      core_to_core_.is_range = true;
    }
    keep(core_to_core_);
  }

  void add(std::string quantity, std::string unit, const std::function<Samples()>& measure) {
    read_core_to_core();
    Property finding{std::move(quantity), std::move(unit)};
    try {
      const Samples values = measure_in_true_calm(measure);
      const double low = quantile(values, 0.25);
      if (low <= 0) throw Inconclusive("the times scatter too widely");
      finding.measured = median(values);
      finding.low = low;
      finding.high = quantile(values, 0.75);
    } catch (const OutOfTime&) {
      finding.reason = "time ran out before the core was quiet: raise --budget";
    } catch (const std::exception& error) {  // one cost that cannot be had leaves the others
      finding.reason = error.what();
    }
    keep(std::move(finding));
  }

  void keep(Property finding) {
    if (finding.measured && finding.unit == "ns") finding.cycles = *finding.measured * result_.core_ghz;
    result_.findings.push_back(finding);
    costs_.push_back(std::move(finding));
    tell(listener_, costs_);
  }

  Samples measure_in_true_calm(const std::function<Samples()>& measure) {
    for (;;) {
      try {
        return measure();
      } catch (const FalseCalm&) {
        observer_.forget();
      }
    }
  }

  Result& result_;
  Observer& observer_;
  const StartWorkload& start_;
  const Listener& listener_;
  std::vector<Property> costs_;
  Property core_to_core_{"core_to_core", "ns"};
  Samples core_to_core_ns_;
};

}  // namespace

void add_costs(Result& result, Observer& observer, const StartWorkload& start, const Listener& listener) {
  Costs(result, observer, start, listener).add_all();
  result.duration_ns = observer.elapsed_ns();
}

}  // namespace rib::probe
