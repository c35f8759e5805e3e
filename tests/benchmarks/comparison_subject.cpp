// Built twice, with RIB_WORK 4 and 5: the second build does exactly 25% more of the same.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <rib/workload.hpp>
#include <vector>

namespace {

class Subject : public rib::Workload {
 public:
  static rib::Declaration declare() {
    return {.parameters = {rib::choice_parameter("kind", {"chase", "sum", "hash"},
                                                 "Bound by latency, throughput or arithmetic"),
                           rib::size_parameter("size", 4096, "")}};
  }

  explicit Subject(const rib::Setup& setup) : kind_(setup.text("kind")[0]), next_(setup.bytes("size") / 4) {
    std::vector<std::uint32_t> order(next_.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937_64(setup.seed()));
    for (std::size_t i = 0; i < order.size(); ++i) next_[order[i]] = order[(i + 1) % order.size()];
  }

  void run(rib::Meter& meter) override {
    meter.interfere();
    meter.start();
    for (int left = passes_; left > 0; --left) rib::keep(pass());
    meter.stop();
  }

 private:
  [[nodiscard]] std::uint32_t pass() const {
    std::uint32_t result = 0;
    if (kind_ == 's') return std::accumulate(next_.begin(), next_.end(), result);
    if (kind_ == 'h') {
      for (const std::uint32_t value : next_) result = (result ^ value) * 16777619;
    } else {
      for (std::size_t left = next_.size(); left > 0; --left) result = next_[result];
    }
    return result;
  }

  volatile int passes_ = RIB_WORK;  // so that both builds have the same code
  char kind_;
  std::vector<std::uint32_t> next_;
};
RIB_REGISTER(Subject, "subject", "Passes over an array");

}  // namespace
