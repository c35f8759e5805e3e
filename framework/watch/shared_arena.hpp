#pragma once

#include <memory>
#include <string>
#include <vector>

#include "machine/conditions/conditions.hpp"
#include "profile/launch.hpp"
#include "watch/arena.hpp"

namespace rib::watch {

/// An arena, and the environment that leads a program to it.
class SharedArena {
 public:
  SharedArena(const Trashing& lukewarm, double ticks_per_ns);
  SharedArena(const SharedArena&) = delete;
  SharedArena& operator=(const SharedArena&) = delete;
  ~SharedArena();

  Arena* operator->() const { return arena_; }
  [[nodiscard]] std::vector<std::string> environment() const {
    return library_.environment(arena_->variable.data());
  }
  void kill_copies() const;

 private:
  profile::Preload library_{"rib_watch.so"};
  FileDescriptor memory_ = FileDescriptor::in_memory("rib-watch");
  FileDescriptor lifeline_;
  FileDescriptor copies_end_;
  std::size_t bytes_ = 0;
  Arena* arena_ = nullptr;
};

}  // namespace rib::watch
