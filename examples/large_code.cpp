// A function that touches hardly any data but runs through much code, once, as a request handler or a rule
// engine does. It suffers from code trashing long before data trashing.
//
//   rib sensitivity examples/large_code.cpp

#include <array>
#include <cstddef>
#include <cstdint>
#include <rib/workload.hpp>
#include <span>
#include <utility>

namespace {

using Rule = std::uint64_t (*)(std::uint64_t, std::uint64_t);

// Each instance has constants of its own, so the compiler cannot merge them.
template <std::uint64_t Number>
std::uint64_t rule(std::uint64_t score, std::uint64_t request) {
  constexpr std::uint64_t salt = (Number + 1) * 0x9e3779b97f4a7c15;
  return score + (((request ^ salt) * (salt >> 1 | 1)) ^ ((request + salt * 3) * (salt >> 2 | 1)) ^
                  ((request ^ salt * 5) * (salt >> 3 | 1)));
}

template <std::size_t... Numbers>
constexpr std::array<Rule, sizeof...(Numbers)> make_rules(std::index_sequence<Numbers...>) {
  return {rule<Numbers>...};
}

constexpr auto all_rules = make_rules(std::make_index_sequence<512>());

class LargeCode : public rib::Workload {
 public:
  static rib::Declaration declare() {
    return {.parameters = {rib::count_parameter("rules", 256, "Functions of about 100 B that one call runs")
                               .at_most(all_rules.size())}};
  }

  explicit LargeCode(const rib::Setup& setup)
      : rules_(std::span(all_rules).first(setup.count("rules"))), request_(setup.seed()) {}

  void run(rib::Meter& meter) override {
    meter.interfere();
    meter.start();
    std::uint64_t score = 0;
    for (const Rule apply : rules_) score = apply(score, request_);
    rib::keep(score);
    meter.stop(rules_.size());
  }

 private:
  std::span<const Rule> rules_;
  std::uint64_t request_;
};
RIB_REGISTER(LargeCode, "large-code",
             "Runs hundreds of small functions once each; an operation is a function");

}  // namespace
