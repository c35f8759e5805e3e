#include "watch/shared_arena.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include "base/errors.hpp"
#include "platform/chain.hpp"
#include "platform/jump_chain.hpp"
#include "watch/prologue.hpp"

namespace rib::watch {
namespace {

std::uint64_t in_whole_pages(std::uint64_t bytes) {
  return (bytes + page_bytes() - 1) / page_bytes() * page_bytes();
}

/// Made once here, since making it takes longer than all that a copy does with it.
void lay_out(Trasher& trasher, std::byte* memory) {
  constexpr std::size_t jump_stride = 32;
  constexpr std::size_t line = 64;
  const auto shuffled = [](std::uint64_t slots, std::size_t stride) {
    return chain_offsets(slots, slots, stride, Pattern::random, 1);
  };
  const std::vector<std::size_t> jumps = shuffled(trasher.code_bytes / jump_stride, jump_stride);
  emit_jump_chain(native_encoding(), {memory, trasher.code_bytes}, jumps, Jump::direct);
  trasher.code_entry = jumps.front();
  auto* const links = reinterpret_cast<Lanes::Link*>(memory + trasher.code_bytes);
  const std::size_t count = trasher.data_bytes / sizeof(Lanes::Link);
  trasher.lanes = Lanes({links, count}, shuffled(trasher.data_bytes / line, line), 16);
  std::ranges::transform(shuffled(trasher.pages, 1), links + count,
                         [](std::size_t page) { return static_cast<std::uint32_t>(page); });
}

}  // namespace

SharedArena::SharedArena(const Trashing& lukewarm, double ticks_per_ns) {
  const Trasher trasher{.code_bytes = in_whole_pages(lukewarm.code_bytes),
                        .data_bytes = in_whole_pages(lukewarm.data_bytes),
                        .pages = lukewarm.pages,
                        .branches = lukewarm.branches};
  bytes_ = sizeof(Arena) + trasher.code_bytes + trasher.data_bytes + trasher.pages * sizeof(std::uint32_t);
  void* const address = ftruncate(memory_.get(), static_cast<off_t>(bytes_)) != 0
                            ? MAP_FAILED
                            : mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, memory_.get(), 0);
  std::array<int, 2> ends{};
  if (address == MAP_FAILED || pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0)
    throw_errno("cannot make memory to share with the program");
  copies_end_ = {ends[0], "a pipe"};
  lifeline_ = {ends[1], "a pipe"};

  Arena& arena = *(arena_ = static_cast<Arena*>(address));
  std::random_device random("/dev/urandom");
  arena.supervisor = getpid();
  arena.ticks_per_ms = static_cast<std::uint64_t>(ticks_per_ns * 1e6);
  arena.heartbeat = tick();
  const auto put = [](auto& place, const std::string& text) { text.copy(place.data(), place.size() - 1); };
  put(arena.variable, fmt::format("{}={:x}:{}", arena_variable, random(), profile::path_for_others(memory_)));
  put(arena.library, library_.name());
  put(arena.lifeline, profile::path_for_others(copies_end_));
  lay_out(arena.trasher = trasher, reinterpret_cast<std::byte*>(arena_ + 1));
  arena.filter.key = std::uint64_t{random()} << 32 | random();
  make_filter(arena.filter);
}

SharedArena::~SharedArena() {
  arena_->is_over = true;
  munmap(arena_, bytes_);
}

void SharedArena::kill_copies() const {
  char byte = 0;
  if (write(lifeline_.get(), &byte, 1) == 1) std::ignore = read(copies_end_.get(), &byte, 1);
}

}  // namespace rib::watch
