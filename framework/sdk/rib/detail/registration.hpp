#pragma once

#include <rib/declaration.hpp>
#include <rib/detail/revision.hpp>
#include <rib/setup.hpp>

namespace rib {

class Workload;

namespace detail {

struct Registration {
  const char* name;
  const char* help;
  Declaration (*declare)();
  Needs (*needs)(const Setup&);
  Workload* (*create)(const Setup&);
  const Registration* next;
};

// Hidden, so that the program and each plug-in have a list of their own.
[[gnu::visibility("hidden")]] inline const Registration* registrations = nullptr;

template <class Class>
class __attribute__((visibility("hidden"))) Registrar : Registration {
 public:
  Registrar(const char* workload_name, const char* workload_help) noexcept
      : Registration{workload_name, workload_help, declaration_of, needs_of, make, registrations} {
    registrations = this;
  }

 private:
  static Declaration declaration_of() {
    if constexpr (requires { &Class::declare; }) return Class::declare();
    return {};
  }
  static Needs needs_of([[maybe_unused]] const Setup& setup) {
    if constexpr (requires { &Class::needs; }) return Class::needs(setup);
    return {};
  }
  static Workload* make(const Setup& setup) { return new Class(setup); }
};

}  // namespace detail
}  // namespace rib

// What the harness looks up in a plug-in.
extern "C" [[gnu::visibility("default"), gnu::used]] inline int rib_sdk_revision() {
  return rib::detail::sdk_revision;
}
extern "C" [[gnu::visibility("default"), gnu::used]] inline const void* rib_registrations() {
  return rib::detail::registrations;
}
