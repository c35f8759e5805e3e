// How the runtime, preloaded into a plug-in's process, takes the place of `main`.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

#include "base/python_files.hpp"
#include "base/text.hpp"
#include "runtime/bridge/loading.hpp"
#include "runtime/bridge/python.hpp"
#include "runtime/task.hpp"

namespace rib::runtime {
namespace {

using Main = int(int, char**, char**);

std::vector<std::string>& task() {
  static std::vector<std::string> words;
  return words;
}

/// Whether the task is this process's, and not that of one which a library's constructor has started. What
/// the process starts later gets the user's environment.
bool take_task() {
  const char* const given = std::getenv(task_variable);
  const std::string text = given != nullptr ? given : "";
  const std::vector<std::string> words = split(text.substr(0, text.find('\n')), ' ');
  if (words.size() < 5 || words[0] != std::to_string(getpid())) return false;
  const std::string users_preload = text.substr(text.find('\n') + 1);
  users_preload.empty() ? unsetenv("LD_PRELOAD") : setenv("LD_PRELOAD", users_preload.c_str(), 1);
  unsetenv(task_variable);
  bridge::take_main_arguments();
  bridge::modules() = {"/proc/self/fd/" + words[1], "/proc/self/fd/" + words[2],
                       "/proc/self/fd/" + words[3] + "/lib"};
  task().assign(words.begin() + 4, words.end());
  return true;
}

int run_task(int /*count*/, char** /*words*/, char** /*environment*/) {
  bridge::run_as_host([] { return do_task(task()); });
}

}  // namespace

/// The C library's function that initialises a program, and then calls its `main`.
extern "C" [[gnu::visibility("default")]] int __libc_start_main(Main* main, int count, char** words,
                                                                void* initialiser, void* finaliser,
                                                                void* loaders_finaliser, void* stack_end) {
  auto* const real = reinterpret_cast<decltype(__libc_start_main)*>(dlsym(RTLD_NEXT, "__libc_start_main"));
  const bool has_task = take_task();
  const bool is_interpreter = has_task && count == 3 && std::string_view(words[2]) == python_program;
  if (is_interpreter) bridge::enter_python([] { return do_task(task()); });
  return real(has_task && !is_interpreter ? run_task : main, count, words, initialiser, finaliser,
              loaders_finaliser, stack_end);
}

}  // namespace rib::runtime
