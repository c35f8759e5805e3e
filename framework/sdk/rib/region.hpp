#pragma once

// Named regions in your own program, for `rib profile`. This needs C++11, and nothing to link.

#include <cstring>
#include <rib/detail/region_hooks.hpp>

namespace rib {

/// Measures from its construction to the end of its scope. Regions of one name add up, on any thread, and an
/// outer region includes the inner ones. The name is copied, so it may be a temporary.
class Region {
 public:
  [[gnu::always_inline]] explicit Region(const char* name) noexcept : hooks_(detail::region_hooks()) {
    if (is_recorded()) hooks_->open(state_, name, std::strlen(name));
  }
  /// For std::string and std::string_view.
  template <class Text, class = decltype(&Text::npos)>
  [[gnu::always_inline]] explicit Region(const Text& name) noexcept : hooks_(detail::region_hooks()) {
    if (is_recorded()) hooks_->open(state_, name.data(), name.size());
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  [[gnu::always_inline]] ~Region() {
    if (is_recorded()) hooks_->close(state_);
  }

 private:
  [[gnu::always_inline]] bool is_recorded() const noexcept {
    return __builtin_expect_with_probability(hooks_ != nullptr, 0, 1.0) != 0;
  }

  const detail::RegionHooks* hooks_;
  detail::RegionState state_;  // left unset, so that an idle region stores nothing
};

}  // namespace rib

#define RIB_REGION_JOIN(prefix, number) prefix##number
#define RIB_REGION_VARIABLE(number) RIB_REGION_JOIN(rib_region_, number)
/// A region for the rest of the scope, with no variable to name.
#define RIB_REGION(name) const ::rib::Region RIB_REGION_VARIABLE(__COUNTER__)(name)
