#include <rib/workload.hpp>

#include "platform/chain.hpp"
#include "platform/jump_chain.hpp"

namespace rib {
namespace {

class JumpChase : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {
                size_parameter("size", 16 * KiB, "The code that the chain covers"),
                size_parameter("stride", 64, "The distance between jumps").at_least(4),
                pattern_parameter(),
                jump_parameter(),
                rounds_parameter(),
            }};
  }

  static Needs needs(const Setup& setup) {
    const std::uint64_t size = setup.bytes("size");
    const std::uint64_t jumps = size / setup.bytes("stride");
    JumpChain::require_possible(size, setup.bytes("stride"), jump_of(setup));
    if (size > 0 && jumps == 0) throw Skip("size is smaller than stride");
    return {.memory_bytes = size + jumps * sizeof(std::size_t),
            .setup_ns = rough_chain_setup_ns(size, jumps),
            .call_ns = static_cast<double>(jumps) * static_cast<double>(setup.count("rounds")) *
                       rough_load_ns(size)};
  }

  explicit JumpChase(const Setup& setup)
      : jumps_(setup.bytes("size") / setup.bytes("stride")),
        rounds_(setup.count("rounds")),
        chain_(setup.bytes("size"),
               chain_offsets(jumps_, jumps_, setup.bytes("stride"), pattern_of(setup), setup.seed()),
               jump_of(setup)) {}

  void run(Meter& meter) override {
    const auto entry = chain_.entry();
    const std::uint64_t rounds = rounds_;
    const std::uint64_t operations = jumps_ * rounds;
    meter.interfere();
    meter.start();
    for (std::uint64_t round = 0; round < rounds; ++round) entry();
    meter.stop(operations);
  }

 private:
  std::uint64_t jumps_;
  std::uint64_t rounds_;
  JumpChain chain_;
};

RIB_REGISTER(JumpChase, "jump-chase", "Runs a generated chain of jumps; an operation is a jump");

}  // namespace
}  // namespace rib
