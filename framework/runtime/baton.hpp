#pragma once

#include <semaphore.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstddef>

namespace rib {

/// Hands one CPU from process to process. Every process makes the same calls of `give_to`, and only the one
/// that holds the baton does more than wait, so the others take no time from it.
class Baton {
 public:
  static constexpr std::size_t most_processes = 16;

  /// Lies in memory that the processes share. The first of them holds the baton at the start.
  struct Shared {
    std::array<sem_t, most_processes> turns;
    std::atomic<std::size_t> holder;

    void initialise() {
      for (sem_t& turn : turns) sem_init(&turn, 1, 0);
    }
  };

  Baton(Shared& shared, std::size_t own_process) : shared_(shared), own_(own_process) {}

  [[nodiscard]] std::size_t own_process() const { return own_; }
  [[nodiscard]] bool is_held() const { return holder_ == own_; }

  /// Returns whether the turn is this process's, once it has come.
  bool give_to(std::size_t process) {
    if (process != holder_ && is_held()) {
      shared_.holder = process;
      sem_post(&shared_.turns.at(process));
    } else if (process != holder_ && process == own_) {
      TEMP_FAILURE_RETRY(sem_wait(&shared_.turns.at(own_)));
    }
    holder_ = process;
    return is_held();
  }

 private:
  Shared& shared_;
  std::size_t own_;
  std::size_t holder_ = 0;
};

}  // namespace rib
