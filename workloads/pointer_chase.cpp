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
            page_size_parameter(),
            rounds_parameter(),
            count_parameter("loads", 0,
                            "Loads in one sample, which goes on where the last ended; 0 for whole rounds"),
            count_parameter(
                "streams", 0,
                "Cuts a linear chain into so many parts, which one load instruction follows in turn"),
            cpu_parameter(),
            node_parameter(),
        }};
  }

  static Needs needs(const Setup& setup) {
    check_site(setup);
    if (setup.count("streams") > 0 && pattern_of(setup) != Pattern::linear)
      throw Skip("streams needs pattern = linear");
    if (setup.count("streams") > links(setup)) throw Skip("there are more streams than links");
    if (setup.bytes("stride") % sizeof(void*) != 0) throw Skip("stride must be a multiple of 8 B");
    const std::uint64_t size = setup.bytes("size");
    const std::uint64_t count = links(setup);
    if (size > 0 && count == 0) throw Skip("size is smaller than stride");
    const double load_ns = pattern_of(setup) == Pattern::random ? rough_load_ns(size) : 3;
    return {.memory_bytes = size + count * sizeof(std::size_t),
            .setup_ns = rough_chain_setup_ns(size, count),
            .call_ns = load_ns * (setup.count("loads") > 0 ? static_cast<double>(setup.count("loads"))
                                                           : static_cast<double>(count) *
                                                                 static_cast<double>(setup.count("rounds")))};
  }

  explicit PointerChase(const Setup& setup)
      : RingChase(memory_at_site(setup), order(setup).as<std::size_t>(), setup.count("rounds")) {
    if (setup.count("loads") > 0 && links(setup) > 0) loads_ = setup.count("loads");
    has_one_load_ = setup.count("streams") > 0;
    cpu_ = OwnCpu(setup);
  }

 private:
  static std::uint64_t links(const Setup& setup) { return setup.bytes("size") / setup.bytes("stride"); }

  static Mapping order(const Setup& setup) {
    const std::uint64_t streams = setup.count("streams");
    const std::uint64_t stride = setup.bytes("stride");
    if (streams == 0) return chain_order(links(setup), links(setup), stride, pattern_of(setup), setup.seed());
    // The parts take their turns in a random order, since a regular one would be just a longer stride.
    const std::uint64_t length = links(setup) / streams;
    const Mapping starts = chain_order(streams, streams, length * stride, Pattern::random, setup.seed());
    Mapping offsets(length * streams * sizeof(std::size_t));
    for (std::size_t i = 0; i < length * streams; ++i)
      offsets.as<std::size_t>()[i] = starts.as<std::size_t>()[i % streams] + i / streams * stride;
    return offsets;
  }
};

RIB_REGISTER(PointerChase, "pointer-chase", "Follows a ring of pointers; an operation is a load");

}  // namespace
}  // namespace rib
