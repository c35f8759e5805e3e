// How a process joins the arena, and leaves it.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "profile/preload/follow.hpp"
#include "watch/agent/agent.hpp"

namespace rib {
namespace watch {

constinit Agent agent;

namespace {

/// The descriptor is closed at once, so the program finds its own as they would have been.
void map_arena(const char* path) {
  const long file = kernel(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0) return;
  const auto bytes = static_cast<std::uint64_t>(std::max(kernel(SYS_lseek, file, 0, SEEK_END), 0L));
  const long arena = bytes > sizeof(Arena)
                         ? kernel(SYS_mmap, nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                         : -1;
  kernel(SYS_close, file);
  const long own = kernel(SYS_mmap, nullptr, sizeof(OwnProcess), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (arena < 0 || own < 0 || kernel(SYS_madvise, own, sizeof(OwnProcess), MADV_WIPEONFORK) != 0) return;
  // After rib's end, its id and so that path may have gone to another process.
  if (std::strcmp(reinterpret_cast<const Arena*>(arena)->variable.data(), agent.variable.data()) != 0) return;
  kernel(SYS_madvise, arena, bytes, MADV_DONTDUMP);
  agent.arena = reinterpret_cast<Arena*>(arena);
  agent.own = reinterpret_cast<OwnProcess*>(own);
}

std::array<void*, profile::functions.size()> originals;

[[gnu::constructor]] void start() {
  const profile::KeepErrno keep;
  profile::next_function(profile::Function::execve);
  profile::copy_variable(arena_variable, agent.variable);
  if (agent.variable[0] != '\0') map_arena(std::strchr(agent.variable.data(), ':') + 1);
  if (agent.arena != nullptr) hook_files();
}

[[gnu::destructor]] void finish() {
  if (agent.arena == nullptr) return;
  count_last_calls();
  collect_copy();
}

}  // namespace
}  // namespace watch

namespace profile {

// All at once, since dlsym may not be called in the child of vfork.
void* next_function(Function function) {
  for (std::size_t i = 0; i < functions.size(); ++i) {
    if (watch::originals[i] == nullptr && std::strcmp(functions[i].group, "exec") == 0)
      watch::originals[i] = next_definition(static_cast<Function>(i));
  }
  return watch::originals[static_cast<std::size_t>(function)];
}

Trail trail() {
  if (watch::agent.arena == nullptr) return {};
  return {watch::agent.arena->library.data(), watch::agent.variable.data()};
}

// After an exec, the end of a copy would bring a SIGCHLD.
void note_start(const char* /*path*/, bool /*is_followed*/) {
  if (watch::kernel(SYS_getpid) == watch::agent.own->id) watch::finish();
}

}  // namespace profile
}  // namespace rib

RIB_REPLACE(const char*, __asan_default_options, ) { return "verify_asan_link_order=0"; }
