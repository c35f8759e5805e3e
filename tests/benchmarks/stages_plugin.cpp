#include <rib/workload.hpp>

#include "stages.hpp"

class LibraryStage : public rib::Workload {
 public:
  static rib::Declaration declare() {
    return {.parameters = {rib::text_parameter("library", "json", "Whose work it does"),
                           rib::count_parameter("requests", 1, "Those of one call")}};
  }

  explicit LibraryStage(const rib::Setup& setup)
      : handle_(make_stage(setup.text("library"))), requests_(setup.count("requests")) {}

  void run(rib::Meter& meter) override {
    meter.interfere();
    meter.start();
    for (std::uint64_t i = 0; i < requests_; ++i) handle_();
    meter.stop();
  }

 private:
  std::function<void()> handle_;
  std::uint64_t requests_;
};
RIB_REGISTER(LibraryStage, "stage", "Handles requests with a real library");
