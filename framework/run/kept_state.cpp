#include "run/kept_state.hpp"

#include <fmt/format.h>

#include <optional>

#include "base/cache_folder.hpp"
#include "base/files.hpp"
#include "base/hash.hpp"
#include "runtime/notes.hpp"

namespace rib {
namespace {

namespace fs = std::filesystem;

fs::path cache_file(const std::string& machine) {
  return cache_folder() / fmt::format("state-{:016x}", Hash().add(machine).value());
}

}  // namespace

State read_cached_state(const std::string& machine) {
  try {
    return decode_state(read_file(cache_file(machine)));
  } catch (const std::system_error&) {
    return {};
  }
}

void add_to_cached_state(const std::string& machine, const State& additions) {
  if (additions.empty()) return;
  State state = additions;
  state.merge(read_cached_state(machine));
  try {
    write_file(cache_file(machine), encode_state(state));
  } catch (const std::system_error& error) {
    fmt::print(stderr, "rib: warning: {}; another store may get other FFTW plans\n", error.what());
  }
}

}  // namespace rib
