// A closed loop: each client thinks, asks, waits for the answer, and begins again.
//
//   clients SOCKET CLIENTS SCENARIOS THINK_MS MEASURE_MS
//
// The scenarios of a request and the time to think are random, with these means. It prints the requests in a
// second, and their mean response time in nanoseconds.

#include <sys/prctl.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>
#include <iostream>
#include <random>
#include <thread>
#include <vector>

#include "socket.hpp"

namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

struct Load {
  std::int64_t scenarios = 0;
  double think_ms = 0;
  /// A request counts if the thinking before it begins between these, however late its answer comes. A client
  /// that has none by then counts its next.
  Clock::time_point from;
  Clock::time_point until;
  std::atomic<std::size_t> counting = 0;  ///< clients; the others keep up the load for them
};

struct Totals {
  std::int64_t requests = 0;
  std::chrono::nanoseconds thinking{};
  std::chrono::nanoseconds waiting{};
};

Totals be_client(int server, Load& load) {
  std::mt19937_64 random(std::random_device{}());
  std::exponential_distribution<double> think;
  std::uniform_int_distribution<std::int64_t> scenarios(load.scenarios / 2,
                                                        load.scenarios + load.scenarios / 2);
  Totals totals;
  for (bool counts = true; load.counting > 0;) {
    const Clock::time_point begun = Clock::now();
    if (counts && begun >= load.until && totals.requests > 0) {
      counts = false;
      --load.counting;
    }
    std::this_thread::sleep_for(Milliseconds(load.think_ms * think(random)));
    std::int64_t message = scenarios(random);
    const Clock::time_point asked = Clock::now();
    if (send(server, &message, sizeof message, MSG_NOSIGNAL) <= 0 ||
        recv(server, &message, sizeof message, 0) <= 0)
      throw std::runtime_error("the server has gone");
    if (counts && begun >= load.from)
      totals = {totals.requests + 1, totals.thinking + (asked - begun),
                totals.waiting + (Clock::now() - asked)};
  }
  return totals;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 6) throw std::runtime_error("usage: clients SOCKET CLIENTS SCENARIOS THINK_MS MEASURE_MS");
  prctl(PR_SET_TIMERSLACK, 1);
  std::vector<int> sockets(std::stoul(argv[2]));
  for (int& socket : sockets) socket = socket_at(argv[1], connect);
  const std::chrono::milliseconds length(std::stol(argv[5]));
  const Clock::time_point from = Clock::now() + length / 4;  // by then the queue has filled
  Load load{std::stol(argv[3]), std::stod(argv[4]), from, from + length, sockets.size()};
  std::vector<std::future<Totals>> clients;
  clients.reserve(sockets.size());
  for (const int socket : sockets)
    clients.push_back(std::async(std::launch::async, be_client, socket, std::ref(load)));
  Totals all;
  for (std::future<Totals>& client : clients) {
    const Totals one = client.get();
    all = {all.requests + one.requests, all.thinking + one.thinking, all.waiting + one.waiting};
  }
  const auto requests = static_cast<double>(all.requests);
  const double cycle_s = std::chrono::duration<double>(all.thinking + all.waiting).count() / requests;
  std::cout << static_cast<double>(sockets.size()) / cycle_s << ' ' << all.waiting.count() / all.requests
            << '\n';
} catch (const std::exception& error) {
  std::cerr << "clients: " << error.what() << '\n';
  return 1;
}
