#include "tests/support/instance.hpp"

#include <stdexcept>

#include "platform/timer.hpp"

namespace rib::test {
namespace {

const detail::Registration& find(const std::string& name) {
  for (const auto* entry = detail::registrations; entry != nullptr; entry = entry->next) {
    if (entry->name == name) return *entry;
  }
  throw std::logic_error("no workload " + name);
}

std::vector<Value> values_of(const Declaration& declaration, const Values& given) {
  std::vector<Value> values;
  std::size_t used = 0;
  for (const Parameter& parameter : declaration.parameters) {
    used += given.count(parameter.name);
    const auto value = given.find(given.contains(parameter.name) ? parameter.name : parameter.follows);
    values.push_back(value != given.end() ? value->second : parameter.default_value);
  }
  if (used != given.size()) throw std::logic_error("a given parameter is not declared");
  return values;
}

double ticks_per_ns() {
  static const double rate = measure_ticks_per_ns();
  return rate;
}

}  // namespace

std::optional<std::string> FakeHost::recall(std::string_view key) {
  const auto found = state.find(std::string(key));
  return found == state.end() ? std::nullopt : std::optional(found->second);
}

Instance::Instance(const std::string& name, const Values& given, Role role, std::uint64_t seed)
    : registration_(find(name)),
      declaration_(registration_.declare()),
      values_(values_of(declaration_, given)),
      setup_(declaration_, values_, role, seed, host),
      ledger_(declaration_, ticks_per_ns()) {}

const detail::Ledger& Instance::run(detail::Interference* interference) {
  if (!workload_) {
    static_cast<void>(needs());
    workload_.reset(registration_.create(setup_));
  }
  ledger_.clear();
  ledger_.interference = interference;
  Meter meter(ledger_);
  workload_->run(meter);
  return ledger_;
}

}  // namespace rib::test
