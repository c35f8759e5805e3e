// Uses all of the SDK as release 0.1 had it. Never edit it: later releases must compile it as it is.

#include <cstdint>
#include <filesystem>
#include <rib/region.hpp>
#include <rib/workload.hpp>
#include <stdexcept>
#include <vector>

class Kept : public rib::Workload {
 public:
  static rib::Declaration declare() {
    return {.parameters = {rib::size_parameter("size", 4 * rib::KiB, "").at_least(8).at_most(rib::GiB),
                           rib::size_parameter("room", rib::MiB, "").defaults_to("size"),
                           rib::count_parameter("rounds", 1, "").ignored_with("input"),
                           rib::number_parameter("scale", 1.5, ""), rib::flag_parameter("warns", false, ""),
                           rib::choice_parameter("end", {"well", "skip", "fail"}, ""),
                           rib::text_parameter("label", "", ""), rib::input_parameter("input", ""),
                           rib::output_parameter("output", "")},
            .phases = {"fill", "sum"},
            .figures = {{"scaled", "The sum, times scale"}},
            .library_version = "1"};
  }

  static rib::Needs needs(const rib::Setup& setup) {
    if (setup.text("end") == "skip") throw rib::Skip("it was asked to skip");
    return {.memory_bytes = setup.bytes("room"),
            .disk_bytes = 1,
            .setup_ns = 1,
            .call_ns = 1000,
            .interferences = 2};
  }

  explicit Kept(const rib::Setup& setup)
      : words_(setup.bytes("size") / 8 * setup.count("rounds"), setup.seed()), scale_(setup.number("scale")) {
    if (setup.text("end") == "fail") throw std::runtime_error("it was asked to fail");
    if (setup.flag("warns") && setup.role() == rib::Role::measured) setup.warn("warned");
    if (!setup.recall("key")) setup.remember("key", "value");
    rib::keep(std::filesystem::is_empty(setup.scratch()) && setup.path("input").empty() &&
              setup.other_core());
  }

  void run(rib::Meter& meter) override {
    RIB_REGION("run");
    const rib::Ticks began = rib::tick();
    meter.interfere();
    meter.start();
    for (std::uint64_t& word : words_) word = 2;
    meter.stop(words_.size());

    meter.phase("sum");
    const rib::Region region("sum");
    std::uint64_t sum = 0;
    meter.interfere();
    meter.start();
    for (const std::uint64_t word : words_) sum += word;
    rib::keep(sum);
    meter.stop();
    meter.report("scaled", static_cast<double>(sum) * scale_);
    rib::keep(meter.elapsed_ns() + static_cast<double>(began));
  }

 private:
  std::vector<std::uint64_t> words_;
  double scale_;
};
RIB_REGISTER(Kept, "kept", "Fills and adds up an array");
