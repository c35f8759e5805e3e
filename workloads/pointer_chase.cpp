#include <rib/workload.hpp>

#include "workloads/ring_chase.hpp"

namespace rib {
namespace {

class PointerChase : public RingChase {
 public:
  static Declaration declare() {
    return {
        .parameters = {
            size_parameter("size", 16 * KiB, "The memory that the chain covers"),
            size_parameter("stride", 64, "The distance between links").at_least(sizeof(void*)),
            pattern_parameter(),
            choice_parameter("page_size", {"small", "huge"}, "Huge pages take TLB misses out of the time"),
            rounds_parameter(),
        }};
  }

  static Needs needs(const Setup& setup) {
    if (setup.bytes("stride") % sizeof(void*) != 0) throw Skip("stride must be a multiple of 8 B");
    const std::uint64_t size = setup.bytes("size");
    const std::uint64_t count = links(setup);
    if (size > 0 && count == 0) throw Skip("size is smaller than stride");
    const double load_ns = pattern_of(setup) == Pattern::random ? rough_load_ns(size) : 3;
    return {.memory_bytes = size + count * sizeof(std::size_t),
            .setup_ns = rough_chain_setup_ns(size, count),
            .call_ns = static_cast<double>(count) * static_cast<double>(setup.count("rounds")) * load_ns};
  }

  explicit PointerChase(const Setup& setup)
      : RingChase(
            memory(setup),
            chain_offsets(links(setup), links(setup), setup.bytes("stride"), pattern_of(setup), setup.seed()),
            setup.count("rounds")) {}

 private:
  static std::uint64_t links(const Setup& setup) { return setup.bytes("size") / setup.bytes("stride"); }

  static Mapping memory(const Setup& setup) {
    const bool huge = setup.text("page_size") == "huge";
    Mapping mapping(setup.bytes("size"), huge ? PageSize::huge : PageSize::small);
    if (huge && !mapping.is_huge()) setup.warn("no-huge-pages");
    return mapping;
  }
};

RIB_REGISTER(PointerChase, "pointer-chase", "Follows a ring of pointers; an operation is a load");

}  // namespace
}  // namespace rib
