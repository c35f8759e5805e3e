#include <rib/workload.hpp>

#include "workloads/ring_chase.hpp"

namespace rib {
namespace {

class PageChase : public RingChase {
 public:
  static Declaration declare() {
    return {
        .parameters = {
            count_parameter("pages", 64, "Pages in the chain, with one link in each").at_most(1 << 30),
            size_parameter("allocated", 0, "The range from which they are drawn; 0 for consecutive pages"),
            rounds_parameter(),
        }};
  }

  static Needs needs(const Setup& setup) {
    const std::uint64_t pages = setup.count("pages");
    if (range_bytes(setup) / page_bytes() < pages)
      throw Skip("allocated holds fewer pages than pages asks for");
    return {.memory_bytes = range_bytes(setup),
            .setup_ns = rough_chain_setup_ns(range_bytes(setup), pages),
            .call_ns = static_cast<double>(pages) * static_cast<double>(setup.count("rounds")) *
                       rough_load_ns(pages * 512)};
  }

  explicit PageChase(const Setup& setup)
      : RingChase(Mapping(range_bytes(setup)), offsets(setup), setup.count("rounds")) {}

 private:
  static std::uint64_t range_bytes(const Setup& setup) {
    return setup.bytes("allocated") > 0 ? setup.bytes("allocated") : setup.count("pages") * page_bytes();
  }

  // At one offset in every page the links would share a cache set, and their conflicts would pass for TLB
  // misses. Rotating the offset spreads them evenly.
  static std::vector<std::size_t> offsets(const Setup& setup) {
    constexpr std::size_t line_bytes = 64;
    const std::size_t page = page_bytes();
    auto offsets =
        chain_offsets(range_bytes(setup) / page, setup.count("pages"), page, Pattern::random, setup.seed());
    for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] += i * line_bytes % page;
    return offsets;
  }
};

RIB_REGISTER(PageChase, "page-chase", "Follows a ring with one pointer in each page; an operation is a load");

}  // namespace
}  // namespace rib
