#include <rib/workload.hpp>

namespace rib {
namespace {

class Empty : public Workload {
 public:
  static Needs needs(const Setup&) { return {.call_ns = 100}; }

  explicit Empty(const Setup&) {}

  void run(Meter& meter) override {
    meter.interfere();
    meter.start();
    meter.stop();
  }
};

RIB_REGISTER(Empty, "empty", "Times nothing: the floor under every other sample");

}  // namespace
}  // namespace rib
