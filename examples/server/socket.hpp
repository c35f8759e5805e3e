#pragma once

// What the server and its clients agree on. A request is a number of scenarios, and its answer the least
// value that the client's portfolio has in any. Each is one std::int64_t.

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <string>
#include <system_error>

template <class Result>
Result checked(Result result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

/// A new socket, after `attach`, which is bind or connect.
inline int socket_at(const std::string& path, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.size() >= sizeof address.sun_path)
    throw std::system_error(ENAMETOOLONG, std::generic_category(), path);
  path.copy(address.sun_path, path.size());
  const int made = checked(socket(AF_UNIX, SOCK_SEQPACKET, 0), "socket");
  checked(attach(made, reinterpret_cast<const sockaddr*>(&address), sizeof address), path.c_str());
  return made;
}
