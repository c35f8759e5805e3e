#pragma once

// What is in this process, and how more gets into it.

#include <functional>
#include <string>
#include <vector>

namespace rib::bridge {

/// The paths of the built-in workloads that need a library. They are empty in `rib`, which holds them all.
struct Modules {
  std::string fft;
  std::string counting;
  std::string libraries;  ///< the folder with theirs, which only the relocatable archive has
};
Modules& modules();

/// The arguments for a suite's `main`, a line each. The first call takes them out of the environment, so that
/// no program which this process starts gets them.
const std::string& take_main_arguments();

/// Runs RIB's part of a plug-in's process, and exits with its status. Call it once the plug-in's static
/// initialisers have run.
[[noreturn]] void run_as_host(const std::function<int()>& task);

/// A handle for `dlsym`, which is never closed. Throws InputError with the loader's words.
void* load_library(const std::string& path);
/// The same for a plug-in. It also sets the floating-point mode that the plug-in has given itself, as a build
/// with -Ofast does.
void* load_plugin(const std::string& path);

/// Whether RIB has loaded anything into the process since it started.
bool has_guests();
/// The canonical paths of the libraries and Python modules in the process, other than RIB's own.
std::vector<std::string> loaded_files();
/// The file with the `malloc` or `operator new` in use; empty if they are those of the C and C++ libraries.
std::string allocator_file();

}  // namespace rib::bridge
