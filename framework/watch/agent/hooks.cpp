// Puts a jump at the entry of each watched function, in each file as it is loaded.

#include <fcntl.h>
#include <link.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <span>

#include "watch/agent/agent.hpp"

namespace rib::watch {
namespace {

constexpr std::uint64_t page = 4096;

/// The files that have been looked at.
std::array<const link_map*, most_files> seen;
std::size_t used_seen = 0;
const r_debug* loader = nullptr;

/// Appends instructions to a page that is yet to be made executable.
struct Writer {
  std::uint8_t* at;

  void bytes(std::initializer_list<std::uint8_t> some) { at = std::ranges::copy(some, at).out; }
  template <class Number>
  void number(Number value) {
    std::memcpy(at, &value, sizeof value);
    at += sizeof value;
  }
  void jump_anywhere(void (*target)()) {
    bytes({0xff, 0x25, 0, 0, 0, 0});
    number(target);
  }
};

/// Within reach of a jump from `code`, and below it, where it is not in the way of the heap.
std::uint8_t* page_near(const std::uint8_t* code) {
  constexpr std::uint64_t reach = 1 << 29;
  const auto top = reinterpret_cast<std::uint64_t>(code) & -page;
  const auto map = [](std::uint64_t address, int flags) {
    return static_cast<std::uint64_t>(
        kernel(SYS_mmap, address, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0));
  };
  const std::uint64_t anywhere = map(0, 0);
  if (anywhere - top + reach < 2 * reach) return reinterpret_cast<std::uint8_t*>(anywhere);
  kernel(SYS_munmap, anywhere, page);
  for (std::uint64_t below = page; below < std::min(reach, top); below += page) {
    if (map(top - below, MAP_FIXED_NOREPLACE) == top - below)
      return reinterpret_cast<std::uint8_t*>(top - below);
  }
  return nullptr;
}

/// Returns 0, or an errno.
int divert(std::uint8_t* entry, std::uint8_t* stub) {
  if (const long refusal = kernel(SYS_mprotect, stub, page, PROT_READ | PROT_EXEC); refusal != 0)
    return static_cast<int>(-refusal);
  std::array<std::uint8_t, 5> jump = {0xe9};
  Writer{&jump[1]}.number(static_cast<std::int32_t>(stub - (entry + jump.size())));
  return write_code(entry, jump);
}

// A call that is not looked at costs a jump there, one subtraction, and a jump back.
int hook(std::uint32_t function, const link_map& file) {
  const Prologue& prologue = agent.arena->functions[function].prologue;
  auto* const entry = reinterpret_cast<std::uint8_t*>(file.l_addr + prologue.address);
  if (!std::ranges::equal(prologue.replaced, std::span(entry, prologue.replaced.size()))) return ESTALE;
  std::uint8_t* const stub = page_near(entry);
  if (stub == nullptr) return ENOMEM;

  Writer writer{stub};
  writer.bytes({0x64, 0xff, 0x0c, 0x25});  // decl %fs:countdown
  writer.number(static_cast<std::int32_t>(reinterpret_cast<char*>(&countdowns[function]) -
                                          static_cast<char*>(__builtin_thread_pointer())));
  writer.bytes({0x7e, static_cast<std::uint8_t>(prologue.bytes)});  // jle, over the moved instructions
  std::uint8_t* const moved = writer.at;
  writer.at = std::copy_n(prologue.code.begin(), prologue.bytes, moved);
  for (const Prologue::Fixup& fixup : std::span(prologue.fixup).first(prologue.fixups)) {
    const auto distance = static_cast<std::int64_t>(file.l_addr + fixup.target -
                                                    reinterpret_cast<std::uint64_t>(moved + fixup.end));
    if (distance != static_cast<std::int32_t>(distance)) return ERANGE;
    Writer{moved + fixup.at}.number(static_cast<std::int32_t>(distance));
  }
  writer.bytes({0x68});  // push
  writer.number(function);
  writer.jump_anywhere(rib_watch_enter);

  Site& site = agent.sites[function];
  site.entry = entry;
  site.stub = stub;
  site.moved = moved;
  site.file = &file;
  const int error = divert(entry, stub);
  site.is_hooked = error == 0;
  return error;
}

/// The arena's entry for a file, once rib has listed its functions. Null if it cannot.
const File* answer_for(const char* name) {
  Arena& arena = *agent.arena;
  std::array<char, sizeof(File::path)> path{};
  const long id = kernel(SYS_getpid);
  if (*name == '/') {
    std::snprintf(path.data(), path.size(), "%s", name);
  } else {
    std::snprintf(path.data(), path.size(), *name == '\0' ? "/proc/%ld/exe%s" : "/proc/%ld/cwd/%s", id, name);
  }
  struct stat status {};
  if (kernel(SYS_newfstatat, AT_FDCWD, path.data(), &status, 0) != 0) return nullptr;
  const auto version =
      static_cast<std::uint64_t>(status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec);
  const std::span known = std::span(arena.files).first(std::min(arena.used_files.load(), most_files));
  const auto found = std::ranges::find_if(known, [&](const File& one) {
    return one.state != File::unused &&
           one.identity == std::array<std::uint64_t, 3>{status.st_dev, status.st_ino, version};
  });
  const std::size_t index =
      found != known.end() ? static_cast<std::size_t>(found - known.begin()) : arena.used_files++;
  if (index >= most_files) return nullptr;
  File& file = arena.files[index];
  if (found == known.end()) {
    file.identity = {status.st_dev, status.st_ino, version};
    file.path = path;
    file.state = File::asked;
    ++arena.doorbell;
    kernel(SYS_futex, &arena.doorbell, FUTEX_WAKE, 1);
  }
  const timespec a_while{0, 100'000'000};
  while (file.state == File::asked && !is_over())
    kernel(SYS_futex, &file.state, FUTEX_WAIT, File::asked, &a_while);
  return file.state == File::answered ? &file : nullptr;
}

bool is_loaded(const void* record) {
  const link_map* file = loader->r_map;
  while (file != nullptr && file != record) file = file->l_next;
  return file != nullptr;
}

/// The loader calls it with its lock held, before any code of a new file has run.
void review_files() {
  if (loader->r_state != r_debug::RT_CONSISTENT || is_over()) return;
  for (Site& site : agent.sites) {
    if (site.entry == nullptr || is_loaded(site.file)) continue;
    site.is_hooked = false;
    site.entry = nullptr;
    kernel(SYS_munmap, site.stub, page);
  }
  const auto gone = std::ranges::remove_if(std::span(seen).first(used_seen),
                                           [](const link_map* file) { return !is_loaded(file); });
  used_seen -= gone.size();
  for (const link_map* file = loader->r_map; file != nullptr && used_seen < seen.size();
       file = file->l_next) {
    if (std::ranges::count(std::span(seen).first(used_seen), file) > 0) continue;
    seen[used_seen++] = file;
    const bool is_ours_or_loader = file->l_ld == _DYNAMIC || file->l_addr == loader->r_ldbase;
    const File* const answer = is_ours_or_loader ? nullptr : answer_for(file->l_name);
    for (std::uint32_t i = 0; answer != nullptr && i < agent.arena->used_functions; ++i) {
      Function& function = agent.arena->functions[i];
      if (function.file != answer->same_as || function.prologue.bytes == 0 || agent.sites[i].entry != nullptr)
        continue;
      if (const int error = hook(i, *file); error != 0) function.hook_error = error;
    }
  }
}

// The loader tells debuggers of each change by calling an empty function, which padding follows. To replace
// dlopen instead would change where that looks for a library.
bool follow_loader() {
  auto* entry = reinterpret_cast<std::uint8_t*>(loader->r_brk);
  constexpr std::array<std::uint8_t, 4> branch_target = {0xf3, 0x0f, 0x1e, 0xfa};
  if (std::ranges::equal(branch_target, std::span(entry, branch_target.size())))
    entry += branch_target.size();
  const bool is_padded =
      entry[1] == 0x66 || entry[1] == 0x90 || entry[1] == 0xcc || (entry[1] == 0x0f && entry[2] == 0x1f);
  std::uint8_t* const stub =
      loader->r_brk % 16 == 0 && entry[0] == 0xc3 && is_padded ? page_near(entry) : nullptr;
  if (stub == nullptr) return false;
  Writer{stub}.jump_anywhere(review_files);
  return divert(entry, stub) == 0;
}

}  // namespace

void hook_files() {
  // A program that names _r_debug has a copy of it, which the loader does not keep up.
  loader = &_r_debug;
  for (const Elf64_Dyn* entry = loader->r_map->l_ld; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_DEBUG && entry->d_un.d_ptr != 0)
      loader = reinterpret_cast<const r_debug*>(entry->d_un.d_ptr);
  }
  review_files();
  if (!follow_loader()) agent.arena->misses_later_files = true;
}

}  // namespace rib::watch
