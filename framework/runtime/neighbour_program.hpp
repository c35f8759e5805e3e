#pragma once

#include <rib/workload.hpp>

#include "program/copy.hpp"

namespace rib {

/// A command that interferes. A call lets its program run for one quantum, and starts it again if it has
/// ended.
class NeighbourProgram : public Workload {
 public:
  /// A neighbour may be a server that never ends, so it is given all the time that it takes.
  NeighbourProgram(const Stage& stage, detail::Host& host) : copy_(stage, host, "0", {}) {
    copy_.prepare();
    // Otherwise the first interferences would all be the program's start-up.
    const Invocation& invocation = copy_.invocation();
    if (invocation.quantum_ns && invocation.head_start_ns > 0) copy_.take_turn(invocation.head_start_ns);
  }

  void run(Meter& meter) override {
    if (copy_.progress().has_ended) {
      copy_.finish();
      copy_.prepare();
    }
    meter.interfere();
    meter.start();
    copy_.take_turn(copy_.invocation().quantum_ns.value_or(program::unlimited_ns));
    meter.stop();
  }

 private:
  program::Copy copy_;
};

}  // namespace rib
