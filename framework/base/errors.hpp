#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace rib {

/// Bad usage or input, found before anything is measured or written: exit status 2. Every other exception
/// gives status 1.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws "`what`: " followed by the text for errno.
[[noreturn]] inline void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

}  // namespace rib
