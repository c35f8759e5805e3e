#include "profile/preload/process.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "profile/preload/floor.hpp"
#include "profile/preload/lock_table.hpp"
#include "profile/preload/names.hpp"

// Every sanitizer's runtime defines it.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_set_report_path(const char* path);

namespace rib::profile {

constinit Process process;

namespace {

bool constructed = false;

void* map(std::size_t bytes, int flags, long descriptor) {
  const long address =
      syscall(SYS_mmap, nullptr, bytes, PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, descriptor, 0L);
  if (address == -1) return nullptr;
  // A core dump would fill it all in, and a huge page would make one entry cost 2 MiB.
  syscall(SYS_madvise, address, bytes, MADV_DONTDUMP);
  syscall(SYS_madvise, address, bytes, MADV_NOHUGEPAGE);
  return reinterpret_cast<void*>(address);
}

/// The descriptor is closed at once, so the program finds its own as they would have been.
Arena* map_arena(const char* value) {
  char* colon = nullptr;
  const std::uint64_t token = std::strtoul(value, &colon, 16);
  struct stat status {};
  if (*colon != ':' || syscall(SYS_newfstatat, AT_FDCWD, colon + 1, &status, 0) != 0 ||
      status.st_size != sizeof(Arena))
    return nullptr;
  const long descriptor = syscall(SYS_openat, AT_FDCWD, colon + 1, O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  auto* const arena = static_cast<Arena*>(map(sizeof(Arena), MAP_SHARED, descriptor));
  const bool yes = true;
  if (arena == nullptr) syscall(SYS_pwrite64, descriptor, &yes, sizeof yes, offsetof(Arena, unmapped));
  syscall(SYS_close, descriptor);
  if (arena == nullptr || arena->settings.token == token) return arena;
  syscall(SYS_munmap, arena, sizeof(Arena));
  return nullptr;
}

[[gnu::constructor]] void start() {
  const KeepErrno keep;
  constructed = true;
  attach();
  find_original(Function::free);
  if (process.arena != nullptr && process.arena->settings.floor_only) {
    measure_floors();
    _exit(0);
  }
}

}  // namespace

// All at once, at the first call of any: later, dlsym would clear an error that the program is about to ask
// for, and would do so by calling a `free` that is still to be found.
void* find_original(Function function) {
  const KeepErrno keep;
  for (std::size_t i = 0; i < functions.size(); ++i) {
    if (process.originals[i] == nullptr) process.originals[i] = next_definition(static_cast<Function>(i));
  }
  return process.originals[static_cast<std::size_t>(function)];
}

void* next_function(Function function) {
  void* const known = process.originals[static_cast<std::size_t>(function)];
  return known != nullptr ? known : find_original(function);
}

Trail trail() {
  attach();
  return process.arena != nullptr ? Trail{process.arena->settings.library.data(), process.variable.data()}
                                  : Trail();
}

void note_start(const char* path, bool is_followed) {
  name_program(path, is_followed ? Origin::program : Origin::unreachable);
}

void* map_private(std::size_t bytes) { return map(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1); }

void prefault(const void* start, std::size_t bytes) {
  const KeepErrno keep;
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  const std::uintptr_t into_page = address % getauxval(AT_PAGESZ);
  syscall(SYS_madvise, address - into_page, bytes + into_page, MADV_POPULATE_WRITE);
}

std::uint32_t new_process_number(Arena& arena) {
  const int pid = getpid();
  if (arena.recent_pids[static_cast<std::size_t>(pid) % arena.recent_pids.size()].exchange(pid) != pid)
    ++arena.processes;
  return ++arena.process_numbers;
}

void attach() {
  if (process.attach_tried || environ == nullptr) return;  // null until the C library has started
  // A sanitizer allocates while it starts, when the string functions that it replaces do not work yet.
  if (__sanitizer_set_report_path != nullptr && !constructed) return;
  const KeepErrno keep;
  process.attach_tried = process.skips_locks = process.skips_calls = true;
  copy_variable(arena_variable, process.variable);
  if (process.variable[0] == '\0') return;
  Arena* const arena = map_arena(&process.variable[std::strlen(arena_variable) + 1]);
  void* const number = map_private(sizeof *process.number);
  if (arena == nullptr || number == nullptr ||
      syscall(SYS_madvise, number, sizeof *process.number, MADV_WIPEONFORK) != 0)
    return;
  syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", process.executable.data(),
          process.executable.size() - 1);

  const Settings& settings = arena->settings;
  process.number = &(*static_cast<std::uint32_t*>(number) = new_process_number(*arena));
  process.lock_counters = settings.lock_counters;
  process.counters = settings.counters;
  process.ns_per_tick = settings.ns_per_tick;
  process.costs = settings.costs;
  process.uninterrupted_ticks = static_cast<Ticks>(1000 / settings.ns_per_tick);
  process.arena = arena;
  process.skips_locks = !settings.locks || !lock_table.create();
  process.skips_calls = !settings.calls;
}

}  // namespace rib::profile

// AddressSanitizer would refuse to start behind another library, though we pass every call on to it.
RIB_REPLACE(const char*, __asan_default_options, ) { return "verify_asan_link_order=0"; }
