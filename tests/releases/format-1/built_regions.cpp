// What <rib/region.hpp> compiled into a program, which may outlive the release: this symbol, and these types.

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>

struct Hooks {
  void (*open)(void* state, const char* name, std::size_t length);
  void (*close)(const void* state);
};

int main() {
  const auto* const hooks = static_cast<const Hooks*>(dlsym(RTLD_DEFAULT, "rib_region_hooks_1"));
  if (hooks == nullptr) return 1;
  constexpr std::size_t state_words = 16;
  std::array<std::uint64_t, state_words + 1> state = {};
  state.back() = 42;
  hooks->open(state.data(), "built, and no further", 5);
  hooks->close(state.data());
  return state.back() == 42 ? 0 : 1;
}
