#pragma once

// What exec.cpp needs of the preloaded library that it is part of. `rib profile` and `rib watch` have one
// each.

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "profile/preload/arch/versions.hpp"

/// Defines what programs get under a C function's name, whatever the system's headers say of that name.
#define RIB_REPLACE(result, name, ...)                                                          \
  extern "C" [[gnu::visibility("default")]] result replaced_##name(__VA_ARGS__) __asm__(#name); \
  extern "C" result replaced_##name(__VA_ARGS__)

namespace rib::profile {

/// What leads a process to rib. Both are null in one that has not found it.
struct Trail {
  const char* library = nullptr;  ///< as it stands in LD_PRELOAD
  char* variable = nullptr;       ///< NAME=NUMBER:PATH
};

// Each library defines these three.
Trail trail();
void note_start(const char* path, bool is_followed);
void* next_function(Function function);

/// Before glibc 2.36, dlsym gives a function's first version. dlvsym alone would not do, since it passes over
/// other preloaded libraries, whose definitions have no version.
inline void* next_definition(Function function) {
  const char* const symbol = functions[static_cast<std::size_t>(function)].symbol;
  void* const next = dlsym(RTLD_NEXT, symbol);
  for (const Revised& revised : revised_functions) {
    if (revised.function == function && next == dlvsym(RTLD_NEXT, symbol, revised.first_version))
      return dlvsym(RTLD_NEXT, symbol, revised.current_version);
  }
  return next;
}

/// Copies NAME=VALUE, if it is set. Not getenv: shells replace it with one that works only once they have
/// started.
inline void copy_variable(const char* name, std::array<char, 128>& copy) {
  const std::size_t length = std::strlen(name);
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::strncmp(*entry, name, length) == 0 && (*entry)[length] == '=' &&
        std::strchr(*entry, ':') != nullptr)
      std::strncpy(copy.data(), *entry, copy.size() - 1);
  }
}

class KeepErrno {
 public:
  KeepErrno() = default;
  KeepErrno(const KeepErrno&) = delete;
  KeepErrno& operator=(const KeepErrno&) = delete;
  ~KeepErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

}  // namespace rib::profile
