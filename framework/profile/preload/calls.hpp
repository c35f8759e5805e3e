#pragma once

#include "profile/preload/process.hpp"

namespace rib::profile {

/// A call in progress. It lives on the stack alone, so longjmp and cancellation leave nothing to undo.
class Call {
 public:
  explicit Call(Function function);
  void finish() const;

 private:
  NameId name_;
  bool recorded_ = false;
  Reading finished_before_;
  Reading opening_;
};

template <class Body>
[[gnu::noinline]] auto record_call(Function function, Body body) {
  const Call call(function);
  const auto result = body();
  call.finish();
  return result;
}

/// Runs `body`, and with --calls records it as a call of `function`.
template <class Body>
[[gnu::always_inline]] inline auto as_call(Function function, Body body) {
  if (process.skips_calls) [[likely]]
    return body();
  return record_call(function, body);
}

/// The same for a call that is passed on as it came.
template <class Result = int, class... Arguments>
[[gnu::always_inline]] inline Result pass_on(Function function, Arguments... arguments) {
  if (process.skips_calls) [[likely]]
    return original<Result>(function, arguments...);
  return record_call(function, [=] { return original<Result>(function, arguments...); });
}

}  // namespace rib::profile
