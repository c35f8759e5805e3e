#include <algorithm>
#include <rib/workload.hpp>

#include "counters/arch/native.hpp"
#include "platform/chain.hpp"
#include "platform/mapping.hpp"
#include "workloads/own_events.hpp"

namespace rib {
namespace {

class CountedRegion : public Workload {
 public:
  static Declaration declare() {
    return {
        .parameters = {size_parameter("size", 16 * KiB, "The memory, of which each 64 B are loaded once")
                           .at_least(line_bytes),
                       choice_parameter("method", {"none", "ioctl", "read", "user", "papi"},
                                        "Around the loads: nothing; enabling and disabling; or two reads, by "
                                        "read(), from user space or by PAPI"),
                       events_parameter(),
                       choice_parameter("scope", {"user", "both"}, "Whether the kernel's work counts too")},
        .figures = {{"instructions_per_load", "As the method counted them; the truth is 3"},
                    {"extra_instructions", "What the method counted beyond the truth"}}};
  }

  static Needs needs(const Setup& setup) {
    const std::uint64_t bytes = setup.bytes("size");
    const std::uint64_t loads = bytes / line_bytes;
    return {.memory_bytes = bytes + loads * sizeof(std::size_t),
            .setup_ns = rough_chain_setup_ns(bytes, loads),
            .call_ns = 2000 + static_cast<double>(loads) * rough_load_ns(bytes)};
  }

  explicit CountedRegion(const Setup& setup)
      : memory_(setup.bytes("size")),
        loads_(setup.bytes("size") / line_bytes),
        first_(link_ring(memory_.data(),
                         chain_offsets(loads_, loads_, line_bytes, Pattern::random, setup.seed()))),
        switches_(setup.text("method") == "ioctl") {
    const std::string& method = setup.text("method");
    if (method == "none") return;
    using counters::Backend;
    events_ = open_own_events(setup,
                              method == "papi"   ? Backend::papi
                              : method == "user" ? Backend::perf_user
                                                 : Backend::perf_read,
                              setup.text("scope") == "user" ? counters::Scope::user : counters::Scope::both);
    if (!switches_) events_->start();
  }

  void run(Meter& meter) override {
    const void* const first = first_;
    const std::uint64_t loads = loads_;
    meter.interfere();
    if (!events_) {
      meter.start();
      counters::chase_in_three_instructions(first, loads);
      meter.stop(loads);
      return;
    }
    const auto instructions = static_cast<double>(switches_ ? switch_around(meter) : read_around(meter));
    if (!counts_instructions_) return;
    meter.report("instructions_per_load", instructions / static_cast<double>(loads));
    meter.report("extra_instructions", instructions - 3 * static_cast<double>(loads));
  }

 private:
  static constexpr std::uint64_t line_bytes = 64;

  std::uint64_t switch_around(Meter& meter) {
    events_->read(before_);
    meter.start();
    events_->start();
    counters::chase_in_three_instructions(first_, loads_);
    events_->stop();
    events_->read(after_);
    meter.stop(loads_);
    return after_[0] - before_[0];
  }

  std::uint64_t read_around(Meter& meter) {
    meter.start();
    events_->read(before_);
    counters::chase_in_three_instructions(first_, loads_);
    detail::drain();  // a user-space read would overtake the loads
    events_->read(after_);
    meter.stop(loads_);
    return after_[0] - before_[0];
  }

  Mapping memory_;
  std::uint64_t loads_;
  const void* first_;
  bool switches_;
  bool counts_instructions_ = counters::has_pmu();
  std::unique_ptr<counters::EventSet> events_;
  counters::Counts before_{};
  counters::Counts after_{};
};

RIB_REGISTER(
    CountedRegion, "counted-region",
    "Loads at random, in three instructions a load, inside counters of its own; an operation is a load");

}  // namespace
}  // namespace rib
