// A process can step through its own code only on x86-64, and decoding that needs Zydis 4.

#include "runtime/trace/stepper.hpp"

namespace rib::trace {

Stepper::Stepper(Steps& steps) { steps.end = End::unavailable; }

Stepper::~Stepper() = default;

void Stepper::read(Counts& /*counts*/) {}

}  // namespace rib::trace
