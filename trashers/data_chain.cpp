#include <algorithm>
#include <rib/workload.hpp>

#include "platform/mapping.hpp"
#include "trashers/chain_extent.hpp"
#include "trashers/lanes.hpp"

namespace rib {
namespace {

class DataChain : public Workload {
 public:
  static Declaration declare() {
    std::vector<Parameter> parameters = ChainExtent::parameters();
    parameters.push_back(count_parameter("lanes", 16, "Chains walked at once; 1 is one dependent chain")
                             .at_least(1)
                             .at_most(Lanes::most_lanes));
    parameters.push_back(choice_parameter("access", {"read", "write"}, "Writing leaves the lines dirty"));
    return {.parameters = parameters};
  }

  static Needs needs(const Setup& setup) {
    const ChainExtent extent(setup);
    if (extent.granularity % sizeof(Lanes::Link) != 0) throw Skip("granularity must be a multiple of 4 B");
    const auto overlap = static_cast<double>(std::min<std::uint64_t>(setup.count("lanes"), 12));
    return extent.needs(0.5 + rough_load_ns(extent.accessed) / overlap);
  }

  explicit DataChain(const Setup& setup)
      : extent_(setup),
        memory_(within_reach(extent_.allocated)),
        lanes_(memory_.as<Lanes::Link>(), extent_.offsets(setup.seed()), setup.count("lanes")),
        writes_(setup.text("access") == "write") {}

  void run(Meter& meter) override {
    // Volatile, or the compiler would drop a walk whose result nobody uses.
    volatile Lanes::Link* const links = memory_.as<Lanes::Link>().data();
    const std::uint64_t visits = extent_.links;
    meter.interfere();
    if (writes_) {
      meter.start();
      lanes_.walk([links](Lanes::Link at) {
        const Lanes::Link next = links[at];
        links[at] = next;
        return next;
      });
      meter.stop(visits);
    } else {
      meter.start();
      lanes_.walk([links](Lanes::Link at) -> Lanes::Link { return links[at]; });
      meter.stop(visits);
    }
  }

 private:
  // Not in `needs`, where it would hide the more useful news that the machine lacks that much memory.
  static std::uint64_t within_reach(std::uint64_t bytes) {
    if (bytes > Lanes::reach_bytes) throw Skip("a data chain spans at most 16 GiB");
    return bytes;
  }

  ChainExtent extent_;
  Mapping memory_;
  Lanes lanes_;
  bool writes_;
};

RIB_REGISTER(DataChain, "data-chain", "Trashes the data caches by following a shuffled chain of links");

}  // namespace
}  // namespace rib
