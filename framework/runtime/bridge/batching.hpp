#pragma once

#include <cstdint>
#include <rib/workload.hpp>

#include "runtime/bridge/offer.hpp"

namespace rib::bridge {

/// A workload that is a loop. A sample is one iteration, or a batch whose size the first call finds.
class Batching : public Workload {
 public:
  void run(Meter& meter) final;

 protected:
  /// The optimiser may have emptied a loop, and then no number of iterations takes any time.
  static constexpr std::int64_t largest_batch = 1 << 20;

  Batching(Batches batches, std::int64_t most)
      : batch_ns_(batches.ns), is_long_(batches.is_long), most_(most) {}

  /// The most iterations that the next batch of a long run may have.
  [[nodiscard]] virtual std::int64_t iterations_left() const { return largest_batch; }
  /// Does what must come before so many iterations, and is no part of their time.
  virtual void make_room(std::int64_t /*count*/) {}
  /// Returns how many it did, which is at least one.
  virtual std::int64_t iterate(Meter& meter, std::int64_t count) = 0;

 private:
  void run_on(Meter& meter);
  std::int64_t size_batch(const detail::Ledger& like);

  double batch_ns_;
  bool is_long_;
  std::int64_t most_;
  std::int64_t count_ = 0;
};

}  // namespace rib::bridge
