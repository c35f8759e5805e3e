#include "runtime/bridge/loading.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <cfenv>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "runtime/bridge/fibre.hpp"
#include "runtime/bridge/offer.hpp"
#include "runtime/bridge/python.hpp"

namespace rib::bridge {
namespace {

namespace fs = std::filesystem;

std::optional<femode_t> hosts_mode;
bool has_loaded = false;

/// Empty for a file in memory, such as the runtime.
std::string canonical_file(const char* name) {
  std::error_code none;
  return fs::canonical(*name != '\0' ? name : "/proc/self/exe", none);
}

/// Whether a shared object is the plug-in. The loader itself was then started, and so had no loader.
bool hosts_shared_object() { return getauxval(AT_BASE) == 0; }

/// RIB's own modules lie in memory, from where no run path leads to the libraries that came with `rib`. So
/// those are loaded first, unless the process has its own.
void load_bundled_needs(const std::string& path) {
  const std::string needs = path == modules().fft        ? "libfftw3."
                            : path == modules().counting ? "libpfm. libpapi."
                                                         : path;
  for (const std::string& name : split(needs, ' ')) {
    std::error_code none;
    for (const fs::path& file : fs::directory_iterator(modules().libraries, none)) {
      if (file.filename().native().starts_with(name) &&
          dlopen(file.filename().c_str(), RTLD_LAZY | RTLD_NOLOAD) == nullptr)
        dlopen(fs::canonical(file).c_str(), RTLD_NOW | RTLD_LOCAL);
    }
  }
}

void* open_library(const std::string& path, int flags) {
  void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | flags);
  if (library == nullptr) throw InputError(std::string("cannot be loaded: ") + dlerror());
  has_loaded = true;
  return library;
}

}  // namespace

Modules& modules() {
  static Modules paths;
  return paths;
}

const std::string& take_main_arguments() {
  static const std::string lines = [] {
    const char* const given = std::getenv(main_arguments_variable);
    std::string text = given != nullptr ? given : "";
    unsetenv(main_arguments_variable);
    return text;
  }();
  return lines;
}

void run_as_host(const std::function<int()>& task) {
  fegetmode(&hosts_mode.emplace());
  const auto run = [&] {
    fesetmode(FE_DFL_MODE);
    std::exit(task());
  };
  if (dlsym(RTLD_DEFAULT, "rib_suite") != nullptr) Fibre::lend_stack(run);
  run();
  std::abort();
}

void* load_library(const std::string& path) {
  load_bundled_needs(path);
  return open_library(path, 0);
}

void* load_plugin(const std::string& path) {
  std::error_code missing;
  const bool is_program = fs::equivalent(path, "/proc/self/exe", missing);
  void* const present = dlopen(is_program ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  fesetmode(present != nullptr && hosts_mode ? &*hosts_mode : FE_DFL_MODE);
  if (present != nullptr) return present;
  if (path == modules().fft || path == modules().counting) load_bundled_needs(path);
  // A shared object shows all its symbols, and a guest must keep its own where two have one name. That would
  // also take the guest to the C library's malloc, so it is not for a process with another.
  return open_library(path, hosts_shared_object() && allocator_file().empty() ? RTLD_DEEPBIND : 0);
}

bool has_guests() { return has_loaded; }

std::vector<std::string> loaded_files() {
  std::vector<std::string> files = python_files();
  const auto add = [](dl_phdr_info* object, std::size_t /*size*/, void* all) {
    // The last part stays, since the loader knows a library by that name and not by its link's target.
    const fs::path name = object->dlpi_name;
    std::error_code none;
    if (name.has_parent_path() && !canonical_file(object->dlpi_name).empty()) {
      static_cast<std::vector<std::string>*>(all)->push_back(
          name.parent_path() == "/proc/self/fd" ? fs::canonical(name, none)
                                                : fs::canonical(name.parent_path(), none) / name.filename());
    }
    return 0;
  };
  dl_iterate_phdr(add, &files);
  return files;
}

std::string allocator_file() {
  for (const auto& [symbol, usual] : {std::pair("malloc", "libc.so.6"), {"_Znwm", "libstdc++.so.6"}}) {
    void* const used = dlsym(RTLD_DEFAULT, symbol);
    Dl_info found{};
    link_map* object = nullptr;
    if (used != dlsym(dlopen(usual, RTLD_LAZY | RTLD_NOLOAD), symbol) &&
        dladdr1(used, &found, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) != 0)
      return canonical_file(object->l_name);
  }
  return {};
}

}  // namespace rib::bridge
