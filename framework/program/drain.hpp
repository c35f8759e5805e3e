#pragma once

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <thread>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/units.hpp"
#include "platform/affinity.hpp"

namespace rib::program {

/// Returns the end of a pipe that a thread empties for as long as the process lives. /dev/null would not do
/// as a program's output, since some programs recognise it and skip their work. The thread's time is not the
/// program's, and it moves to `other_cpu`, if there is one, so as not to take the program's only CPU.
inline FileDescriptor drained_pipe(int other_cpu) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  fcntl(ends[0], F_SETPIPE_SZ, static_cast<int>(MiB));
  std::thread([source = FileDescriptor(ends[0], "a program's output"),
               sink = FileDescriptor::open("/dev/null", O_WRONLY), other_cpu] {
    if (other_cpu >= 0 && allowed_cpus().size() == 1) pin_to(other_cpu);
    // Under this policy it does not interrupt a program whose CPU it shares.
    const sched_param ordinary{};
    sched_setscheduler(0, SCHED_BATCH, &ordinary);
    // A writer pays for waking a reader that waits on the pipe. So the thread pauses elsewhere, for less time
    // than any writer takes to fill it.
    constexpr int most_bytes_per_ns = 16;
    const int capacity = fcntl(source.get(), F_GETPIPE_SZ);
    while (splice(source.get(), nullptr, sink.get(), nullptr, static_cast<std::size_t>(capacity), 0) > 0)
      std::this_thread::sleep_for(std::chrono::nanoseconds(capacity / most_bytes_per_ns));
  }).detach();
  return {ends[1], "a program's output"};
}

}  // namespace rib::program
