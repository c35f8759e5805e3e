#include "profile/warnings.hpp"

#include <fmt/format.h>

#include <cstring>
#include <set>
#include <span>

#include "base/text.hpp"
#include "profile/arena_bounds.hpp"
#include "profile/program.hpp"

namespace rib::profile {
namespace {

std::size_t running_threads(Arena& arena) {
  std::size_t running = 0;
  for (SlotOwner& owner : std::span(arena.owners).first(slot_count(arena))) {
    const int result = owner.ready ? pthread_mutex_trylock(&owner.mutex) : EINVAL;
    if (result == EOWNERDEAD) pthread_mutex_consistent(&owner.mutex);
    if (result == 0 || result == EOWNERDEAD) pthread_mutex_unlock(&owner.mutex);
    running += result == EBUSY ? 1 : 0;
  }
  return running;
}

}  // namespace

void add_warnings(Arena& arena, ProfileRun& run) {
  std::set<std::string> warnings;
  for (std::size_t id = first_given_name; id < name_count(arena); ++id) {
    const Name& name = arena.names[id];
    if (name.origin == Origin::unreachable) {
      warnings.insert(fmt::format(
          "nothing can be seen in {}: it was started as another user, or under another root. Run rib as that "
          "user, or let the program change user itself",
          text_of(arena, name)));
    } else if (name.origin == Origin::program) {
      if (const auto program = find_program(text_of(arena, name))) warnings.insert(why_invisible(*program));
    }
  }
  warnings.erase("");
  if (arena.unmapped)
    warnings.insert("a process was not seen: it could not reserve 1 GiB of addresses. Raise its `ulimit -v`");
  if (arena.processes == 0) warnings.insert("the program never loaded RIB's library, so nothing was seen");
  if (const std::size_t running = running_threads(arena); running > 0) {
    warnings.insert(
        fmt::format("{} outlived the command, and the profile ends here. Keep a server in the foreground",
                    counted(running, "thread")));
  }
  if (arena.lost_events > 0) {
    warnings.insert(
        fmt::format("the totals are too low: {} found no room. RIB follows {} threads at once, and {} pairs "
                    "of a thread and a name",
                    counted(arena.lost_events, "event"), most_threads, most_tallies));
  }
  // The remaining warnings are about counts, which are then unknown and not too low.
  run.figures["gaps"] = static_cast<double>(warnings.size());
  if (arena.counter_error != 0) {
    warnings.insert(fmt::format("some threads could not open their counters: {}{}",
                                std::strerror(arena.counter_error),
                                arena.counter_error == EMFILE ? ". Raise `ulimit -n`" : ""));
  }
  if (arena.counters_stood_still) {
    warnings.insert(
        "some counts are left empty: a thread ran on another kind of core, where its events do not count. "
        "Keep "
        "rib to one kind, as in `taskset -c 0-7 rib profile ...`");
  }
  run.warnings.assign(warnings.begin(), warnings.end());
}

}  // namespace rib::profile
