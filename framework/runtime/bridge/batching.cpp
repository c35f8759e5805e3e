#include "runtime/bridge/batching.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace rib::bridge {
namespace {

constexpr double most_growth = 10;

}  // namespace

void Batching::run(Meter& meter) {
  if (is_long_) return run_on(meter);
  if (count_ == 0) count_ = batch_ns_ > 0 ? size_batch(meter.ledger()) : 1;
  make_room(count_);
  iterate(meter, count_);
}

// No iteration goes untimed, so each batch is sized by the one before.
void Batching::run_on(Meter& meter) {
  count_ = std::max<std::int64_t>(std::min(count_, iterations_left()), 1);
  make_room(count_);
  const Ticks start = tick();
  const auto done = static_cast<double>(iterate(meter, count_));
  const double ns = static_cast<double>(tick() - start + 1) / meter.ledger().ticks_per_ns;
  count_ = std::llround(done * std::min(batch_ns_ / ns, most_growth));
}

// The time includes pauses, since it bounds how long a run takes.
std::int64_t Batching::size_batch(const detail::Ledger& like) {
  constexpr int confirmations = 3;  // an interrupt makes any one batch seem long enough
  constexpr double unmistakable_ns = 50e6;
  detail::Ledger ledger(like.declaration, like.ticks_per_ns);
  Meter meter(ledger);
  double done = 1;
  const auto time_ns = [&](std::int64_t count) {
    make_room(count);
    ledger.clear();
    const Ticks start = tick();
    done = static_cast<double>(iterate(meter, count));
    return static_cast<double>(tick() - start + 1) / like.ticks_per_ns;
  };
  const auto allowed = [&](double count) {
    return std::llround(std::clamp(count, 1.0, static_cast<double>(most_)));
  };

  time_ns(1);  // the first iteration may fill a table or bind a symbol
  std::int64_t count = 1;
  double fitting = 0;
  for (int confirmed = 0; confirmed < confirmations;) {
    const double ns = time_ns(count);
    fitting = std::max(confirmed > 0 ? fitting : 0, done * batch_ns_ / ns);
    if (ns > unmistakable_ns) break;
    const bool is_enough = 2 * ns >= batch_ns_ || count == most_;
    confirmed = is_enough ? confirmed + 1 : 0;
    if (!is_enough) count = allowed(std::min(fitting, most_growth * static_cast<double>(count)));
  }
  return allowed(fitting);
}

}  // namespace rib::bridge
