#pragma once

#include <sys/eventfd.h>

#include "base/errors.hpp"
#include "base/files.hpp"

namespace rib {

/// A signal that one thread sends and another sleeps on. Unlike a semaphore it never spins first.
class Event {
 public:
  void send() const {
    if (eventfd_write(file_.get(), 1) != 0) throw_errno("cannot send an event");
  }
  void wait() const {
    eventfd_t count = 0;
    if (eventfd_read(file_.get(), &count) != 0) throw_errno("cannot wait for an event");
  }

 private:
  FileDescriptor file_{eventfd(0, EFD_CLOEXEC), "cannot make an event"};
};

}  // namespace rib
