// The runtime formats with a hidden copy of fmt, since a subject may want another version of that library.
// This file is compiled header-only and unoptimised, so it defines every function that formatting calls.

#include <fmt/format.h>

namespace rib::runtime {

[[gnu::used]] void define_formatting() { fmt::print(stderr, "{}", fmt::format("{}", 0)); }

}  // namespace rib::runtime
