#pragma once

// The one header that a workload includes.

#include <rib/declaration.hpp>
#include <rib/detail/registration.hpp>
#include <rib/keep.hpp>
#include <rib/meter.hpp>
#include <rib/setup.hpp>

namespace rib {

/// Code to time, or to disturb other code with. A subclass has a constructor that takes `const Setup&`,
/// and may have `static Declaration declare()` and `static Needs needs(const Setup&)`.
class Workload {
 public:
  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  /// One sample: prepare, `meter.interfere()`, `meter.start()`, the work, `meter.stop()`.
  virtual void run(Meter& meter) = 0;
};

}  // namespace rib

/// Makes a workload known under `name`. Write it at namespace scope, after the class.
#define RIB_REGISTER(Class, name, help) \
  static const ::rib::detail::Registrar<Class> RIB_DETAIL_JOIN(rib_registrar_, __COUNTER__)(name, help)
#define RIB_DETAIL_JOIN(a, b) RIB_DETAIL_JOIN_EXPANDED(a, b)
#define RIB_DETAIL_JOIN_EXPANDED(a, b) a##b
