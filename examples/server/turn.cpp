// The server's loop as a workload, without sockets or clients: so many open requests, which take turns.
//
// They go round and round, as they do in the server. A request that was warmed up before the others ran once
// would keep more of its lines in a cache that favours what was used again.

#include <sys/epoll.h>
#include <unistd.h>

#include <deque>
#include <rib/workload.hpp>

#include "portfolio.hpp"

class Turns : public rib::Workload {
 public:
  static rib::Declaration declare() {
    return {.parameters = {rib::count_parameter("requests", 1, "Open requests").at_least(1).at_most(10'000)},
            .phases = {"scenario", "poll"}};
  }

  explicit Turns(const rib::Setup& setup) {
    for (std::uint64_t i = 0; i < setup.count("requests"); ++i) portfolios_.emplace_back(setup.seed() + i);
  }
  ~Turns() override { close(poller_); }

  // A queue needs the mean time, so a sample is long enough to hold its share of the rare slow turns.
  void run(rib::Meter& meter) override {
    meter.interfere();
    for (std::int64_t turn = 0; turn < 4000; ++turn) {
      epoll_event event{};
      meter.phase("poll");
      meter.start();
      rib::keep(epoll_wait(poller_, &event, 1, 0));
      meter.stop();
      const Portfolio& portfolio = portfolios_[next_++ % portfolios_.size()];
      meter.phase("scenario");
      meter.start();
      rib::keep(portfolio.value(turn));
      meter.stop();
    }
  }

 private:
  std::deque<Portfolio> portfolios_;
  std::size_t next_ = 0;
  int poller_ = epoll_create1(0);
};
RIB_REGISTER(Turns, "turns", "Polls, and values the next request's portfolio; an operation is one of those");
