#include <cstdint>
#include <rib/workload.hpp>
#include <span>

#include "platform/chain.hpp"
#include "platform/mapping.hpp"
#include "trashers/stream/passes.hpp"

namespace rib {
namespace {

class Stream : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = {size_parameter("size", 2 * MiB, "The buffer"),
                           choice_parameter("access", {"read", "write"}, "Writing leaves the lines dirty"),
                           rounds_parameter()}};
  }

  static Needs needs(const Setup& setup) {
    const auto bytes = static_cast<double>(setup.bytes("size"));
    return {.memory_bytes = setup.bytes("size"),
            .setup_ns = 0.6 * bytes,
            .call_ns = 0.05 * bytes * static_cast<double>(setup.count("rounds"))};
  }

  explicit Stream(const Setup& setup)
      : memory_(setup.bytes("size")),
        pass_(stream_pass(setup.role(), setup.text("access") == "write")),
        rounds_(setup.count("rounds")) {}

  void run(Meter& meter) override {
    const std::span<std::byte> bytes = memory_.as<std::byte>();
    const StreamPass pass = pass_;
    const std::uint64_t rounds = rounds_;
    meter.interfere();
    meter.start();
    pass(bytes, rounds);
    meter.stop(bytes.size() / sizeof(NarrowVector) * sizeof(NarrowVector) * rounds);
  }

 private:
  Mapping memory_;
  StreamPass pass_;
  std::uint64_t rounds_;
};

RIB_REGISTER(Stream, "stream", "Reads or writes a buffer from start to end; an operation is a byte");

}  // namespace
}  // namespace rib
