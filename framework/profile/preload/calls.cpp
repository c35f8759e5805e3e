#include "profile/preload/calls.hpp"

#include <cstdarg>
#include <cstdio>

#include "profile/preload/thread.hpp"

namespace rib::profile {

Call::Call(Function function) : name_(static_cast<NameId>(function)) {
  attach();
  Thread* const thread = process.skips_calls ? nullptr : Thread::current();
  if (thread == nullptr) return;
  ++thread->tally(name_).count;  // now, since it may never return
  recorded_ = true;
  finished_before_ = thread->finished_calls;
  thread->open(opening_);
}

void Call::finish() const {
  Thread* const thread = recorded_ ? Thread::current() : nullptr;
  if (thread == nullptr) return;
  Reading span = thread->close(opening_);
  if (span.thread != 0) {
    // fopen calls malloc: each moment goes to the innermost call, so that the totals add up.
    const auto own_share = [](auto& whole, auto& finished, auto before) {
      whole -= std::min(whole, finished - before);
      finished += whole;
    };
    Reading& finished = thread->finished_calls;
    own_share(span.ticks, finished.ticks, finished_before_.ticks);
    own_share(span.cpu_ns, finished.cpu_ns, finished_before_.cpu_ns);
    own_share(span.user_ns, finished.user_ns, finished_before_.user_ns);
    own_share(span.overhead_ns, finished.overhead_ns, finished_before_.overhead_ns);
    for (std::size_t i = 0; i < process.counters && span.counters != 0; ++i)
      own_share(span.counts[i], finished.counts[i], finished_before_.counts[i]);
  }
  add_span(thread->tally(name_), span);
  thread->add_overhead(process.costs.call_ns);
}

// Both architectures pass the first six integers and pointers in registers, also to a variadic function, so
// one signature serves for all.
#define RIB_PASS_ON(group, name)                                            \
  RIB_REPLACE(long, name, long a, long b, long c, long d, long e, long f) { \
    return pass_on<long>(Function::name, a, b, c, d, e, f);                 \
  }
RIB_PLAIN_FUNCTIONS(RIB_PASS_ON)

#define RIB_PRINT(name, lister, ...)                                                                         \
  va_list values;                                                                                            \
  va_start(values, format);                                                                                  \
  const int result =                                                                                         \
      as_call(Function::name, [&] { return original<int>(Function::lister, __VA_ARGS__, format, values); }); \
  va_end(values);                                                                                            \
  return result

RIB_REPLACE(int, printf, const char* format, ...) { RIB_PRINT(printf, vfprintf, stdout); }
RIB_REPLACE(int, fprintf, FILE* file, const char* format, ...) { RIB_PRINT(fprintf, vfprintf, file); }
RIB_REPLACE(int, __printf_chk, int flag, const char* format, ...) {
  RIB_PRINT(__printf_chk, __vfprintf_chk, stdout, flag);
}
RIB_REPLACE(int, __fprintf_chk, FILE* file, int flag, const char* format, ...) {
  RIB_PRINT(__fprintf_chk, __vfprintf_chk, file, flag);
}

}  // namespace rib::profile
