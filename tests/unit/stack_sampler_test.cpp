// With a real timer and a real unwinder, so that it also shows them to work on AArch64.

#include "runtime/trace/stack_sampler.hpp"

#include <unistd.h>

#include <rib/keep.hpp>
#include <rib/meter.hpp>

#include "platform/timer.hpp"
#include "tests/support/catch.hpp"

namespace rib::test {
namespace {

[[gnu::noipa]] void count_and_ask() {
  for (int i = 0; i < 1000; ++i) {
    keep(getppid());
    for (int step = 0; step < 200; ++step) keep(step);
  }
}

[[gnu::noipa]] void timed_call(detail::Ledger& ledger) {
  ledger.clear();
  Meter meter(ledger);
  meter.start();
  count_and_ask();
  meter.stop();
}

TEST_CASE("a hit has the stack from the running function out to the one that started the meter") {
  const Declaration nothing;
  const Protocol protocol{.arms = {Arm()}};
  detail::Ledger ledger(nothing, measure_ticks_per_ns());
  timed_call(ledger);
  trace::StackSampler sampler(protocol, ledger, 1e9, 1e9, 1, false);
  ledger.count_with(&sampler);
  for (int call = 0; call < 200; ++call) {
    sampler.set(0, call % 8 == 0);
    sampler.begin_call();
    timed_call(ledger);
    sampler.end_call();
  }
  const trace::Stacks stacks = trace::decode_stacks(sampler.report());
  std::size_t counting = 0;
  std::size_t asking = 0;
  for (const trace::Hit& hit : stacks.hits) {
    const std::span frames = stacks.frames_of(hit);
    const auto is_in = [&](std::size_t from_root, auto* function) {
      return frames.size() > from_root && stacks.functions.at(frames[frames.size() - 1 - from_root]) ==
                                              reinterpret_cast<std::uint64_t>(function);
    };
    if (is_in(0, timed_call) && is_in(1, count_and_ask))
      ++(hit.was_in_kernel && frames.size() == 3 ? asking : counting);
  }
  CHECK(counting > 0);
  CHECK(asking > 0);
  CHECK(2 * (counting + asking) > stacks.hits.size());
}

}  // namespace
}  // namespace rib::test
