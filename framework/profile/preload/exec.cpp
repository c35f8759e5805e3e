// Follows the program into others, whatever environment it gives them.

#include <alloca.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstring>
#include <string_view>

#include "profile/preload/follow.hpp"

namespace rib::profile {
namespace {

using Strings = char* const*;

constexpr std::string_view preload_prefix = "LD_PRELOAD=";

template <class... Arguments>
int original(Function function, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(next_function(function))(arguments...);
}

bool may(const char* path, int mode) {
  const KeepErrno keep;
  return syscall(SYS_faccessat, AT_FDCWD, path, mode) == 0;
}

/// Writes LD_PRELOAD with `library` first if it is wanted, and else without it. False if that leaves nothing.
bool write_preload(char* out, std::string_view others, std::string_view library, bool wanted) {
  char* const start = std::ranges::copy(preload_prefix, out).out;
  out = wanted ? std::ranges::copy(library, start).out : start;
  while (!others.empty()) {
    const std::string_view one(others.data(), std::min(others.find_first_of(": "), others.size()));
    others.remove_prefix(std::min(one.size() + 1, others.size()));
    if (one.empty() || one == library) continue;
    if (out != start) *out++ = ':';
    out = std::ranges::copy(one, out).out;
  }
  *out = '\0';
  return out != start;
}

/// Calls `start` with an environment in which the next program is followed too. Where it cannot be, as under
/// another user or after rib has ended, the library is taken out, or the loader might complain aloud.
template <class Start>
int follow(const char* path, Strings environment, Start start) {
  const Trail known = trail();
  const char* const library = known.library;
  char* const variable = known.variable;
  if (library == nullptr) return start(environment);
  const bool reachable = may(library, R_OK) && may(std::strchr(variable, ':') + 1, W_OK);
  if (std::strchr(path, '/') == nullptr ? *path != '\0' : may(path, X_OK)) note_start(path, reachable);

  std::size_t size = 0;
  while (environment != nullptr && environment[size] != nullptr) ++size;
  auto** const entries = static_cast<char**>(alloca((size + 3) * sizeof(char*)));
  char** end = entries;
  std::string_view others;
  bool has_variable = false;
  for (std::size_t i = 0; i < size; ++i) {
    const std::string_view entry = environment[i];
    has_variable |= entry.starts_with({variable, std::strcspn(variable, "=") + 1});
    if (entry.starts_with(preload_prefix)) {
      others = environment[i] + preload_prefix.size();
    } else {
      *end++ = environment[i];
    }
  }
  auto* const preload =
      static_cast<char*>(alloca(preload_prefix.size() + std::strlen(library) + others.size() + 2));
  if (write_preload(preload, others, library, reachable)) *end++ = preload;
  if (reachable && !has_variable) *end++ = variable;
  *end = nullptr;
  return start(entries);
}

int execute(Function function, const char* path, Strings arguments, Strings environment) {
  return follow(path, environment, [&](Strings next) { return original(function, path, arguments, next); });
}

/// For execl and its like. An environment may follow the null that ends the arguments.
int execute_list(Function function, const char* path, const char* first, va_list rest, bool has_environment) {
  va_list counting;
  va_copy(counting, rest);
  std::size_t size = 1;
  for (const char* word = first; word != nullptr; word = va_arg(counting, const char*)) ++size;
  va_end(counting);
  auto** const arguments = static_cast<char**>(alloca(size * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t i = 1; i < size; ++i) arguments[i] = va_arg(rest, char*);
  return execute(function, path, arguments, has_environment ? va_arg(rest, Strings) : environ);
}

}  // namespace

RIB_REPLACE(int, execve, const char* path, Strings arguments, Strings environment) {
  return execute(Function::execve, path, arguments, environment);
}
RIB_REPLACE(int, execvpe, const char* file, Strings arguments, Strings environment) {
  return execute(Function::execvpe, file, arguments, environment);
}
RIB_REPLACE(int, execv, const char* path, Strings arguments) {
  return execute(Function::execve, path, arguments, environ);
}
RIB_REPLACE(int, execvp, const char* file, Strings arguments) {
  return execute(Function::execvpe, file, arguments, environ);
}
RIB_REPLACE(int, fexecve, int file, Strings arguments, Strings environment) {
  return follow("", environment,
                [&](Strings next) { return original(Function::fexecve, file, arguments, next); });
}
RIB_REPLACE(int, execveat, int folder, const char* path, Strings arguments, Strings environment, int flags) {
  return follow(*path == '/' ? path : "", environment, [&](Strings next) {
    return original(Function::execveat, folder, path, arguments, next, flags);
  });
}

#define RIB_EXECUTE_LIST(name, function, has_environment)                                    \
  RIB_REPLACE(int, name, const char* path, const char* first, ...) {                         \
    va_list rest;                                                                            \
    va_start(rest, first);                                                                   \
    const int result = execute_list(Function::function, path, first, rest, has_environment); \
    va_end(rest);                                                                            \
    return result;                                                                           \
  }
RIB_EXECUTE_LIST(execl, execve, false)
RIB_EXECUTE_LIST(execle, execve, true)
RIB_EXECUTE_LIST(execlp, execvpe, false)

#define RIB_SPAWN(name)                                                                               \
  RIB_REPLACE(int, name, pid_t* child, const char* path, const void* actions, const void* attributes, \
              Strings arguments, Strings environment) {                                               \
    return follow(path, environment, [&](Strings next) {                                              \
      return original(Function::name, child, path, actions, attributes, arguments, next);             \
    });                                                                                               \
  }
RIB_SPAWN(posix_spawn)
RIB_SPAWN(posix_spawnp)

}  // namespace rib::profile
