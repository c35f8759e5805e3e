// Values portfolios for clients on a Unix socket, on one thread. The open requests take turns, a scenario at
// a time, so that a long one holds up no other. That is also how they push each other out of the caches.
//
//   server SOCKET     It prints a line when it listens, and ends when its last client has left.

#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <deque>
#include <iostream>
#include <limits>
#include <map>
#include <span>

#include "portfolio.hpp"
#include "socket.hpp"

namespace {

class Server {
 public:
  explicit Server(const std::string& path) : listener_(socket_at(path, bind)) {
    checked(listen(listener_, SOMAXCONN), "listen");
    watch(listener_, EPOLL_CTL_ADD);
  }

  void serve() {
    do {
      std::array<epoll_event, 16> events{};
      const int ready =
          checked(epoll_wait(poller_, events.data(), static_cast<int>(events.size()), open_.empty() ? -1 : 0),
                  "wait");
      for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(ready)))
        event.data.fd == listener_ ? admit() : receive(event.data.fd);
      if (!open_.empty()) take_turn();
    } while (!portfolios_.empty());
  }

 private:
  struct Request {
    int client = 0;
    const Portfolio* portfolio = nullptr;
    std::int64_t scenarios_left = 0;
    std::int64_t least_value = std::numeric_limits<std::int64_t>::max();
  };

  /// For one event, so that a client is not heard while it has an open request.
  void watch(int socket, int operation) const {
    epoll_event event{EPOLLIN | EPOLLONESHOT, {}};
    event.data.fd = socket;
    checked(epoll_ctl(poller_, operation, socket, &event), "watch");
  }

  void admit() {
    const int client = checked(accept(listener_, nullptr, nullptr), "accept");
    portfolios_.try_emplace(client, static_cast<std::uint64_t>(client));
    watch(client, EPOLL_CTL_ADD);
    watch(listener_, EPOLL_CTL_MOD);
  }

  void receive(int client) {
    Request request{client, &portfolios_.at(client)};
    if (recv(client, &request.scenarios_left, sizeof request.scenarios_left, 0) > 0) {
      open_.push_back(request);
    } else {
      portfolios_.erase(client);
      close(client);
    }
  }

  void take_turn() {
    Request request = open_.front();
    open_.pop_front();
    if (request.scenarios_left > 0)
      request.least_value =
          std::min(request.least_value, request.portfolio->value(-request.scenarios_left--));
    if (request.scenarios_left > 0) return open_.push_back(request);
    send(request.client, &request.least_value, sizeof request.least_value, MSG_NOSIGNAL);
    watch(request.client, EPOLL_CTL_MOD);
  }

  int listener_;
  int poller_ = checked(epoll_create1(0), "epoll");
  std::map<int, Portfolio> portfolios_;  ///< by socket
  std::deque<Request> open_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: server SOCKET");
  Server server(argv[1]);
  std::cout << "listening\n" << std::flush;
  server.serve();
  unlink(argv[1]);
} catch (const std::exception& error) {
  std::cerr << "server: " << error.what() << '\n';
  return 1;
}
