#pragma once

#include <memory>
#include <rib/workload.hpp>
#include <string>

#include "plan/point.hpp"

namespace rib {

/// A constructed workload, with the meter that it is given.
class Instance {
 public:
  Instance(const Stage& stage, std::uint64_t seed, detail::Host& host, double ticks_per_ns)
      : name_(stage.type->name),
        ledger_(stage.type->declaration, ticks_per_ns),
        workload_(stage.type->registration->create(stage.setup(seed, host))) {}

  /// One call of the workload; `interference` happens wherever it asks for it.
  const detail::Ledger& run(detail::Interference* interference = nullptr) {
    ledger_.clear();
    ledger_.interference = interference;
    Meter meter(ledger_);
    workload_->run(meter);
    return ledger_;
  }

  void count_with(detail::Counters* counters) { ledger_.count_with(counters); }

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  const std::string& name_;
  detail::Ledger ledger_;
  std::unique_ptr<Workload> workload_;
};

}  // namespace rib
