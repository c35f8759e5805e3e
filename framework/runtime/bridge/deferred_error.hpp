#pragma once

#include <exception>
#include <utility>

namespace rib::bridge {

/// An exception must not unwind a plug-in that called RIB, since that may be C or Rust. So the first one
/// waits here until the plug-in has returned.
class DeferredError {
 public:
  /// If `work` throws, the result is its type's zero.
  template <class Work>
  auto guard(Work work) noexcept -> decltype(work()) {
    try {
      return work();
    } catch (...) {
      keep(std::current_exception());
      return decltype(work())();
    }
  }

  void keep(std::exception_ptr error) noexcept {
    if (!first_) first_ = std::move(error);
  }

  void raise() {
    if (first_) std::rethrow_exception(std::exchange(first_, nullptr));
  }

 private:
  std::exception_ptr first_;
};

}  // namespace rib::bridge
