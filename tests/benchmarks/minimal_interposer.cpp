// The least that timing a lock can cost: three bare readings of the timer, with no fence and no table.

#include <dlfcn.h>

#include <cstdint>

#if defined(__x86_64__)
#define RIB_BARE_TICK() __builtin_ia32_rdtsc()
#else
#define RIB_BARE_TICK()                             \
  [] {                                              \
    std::uint64_t now = 0;                          \
    asm volatile("mrs %0, cntvct_el0" : "=r"(now)); \
    return now;                                     \
  }()
#endif

namespace {
const auto next_lock = reinterpret_cast<int (*)(void*)>(dlsym(RTLD_NEXT, "pthread_mutex_lock"));
const auto next_unlock = reinterpret_cast<int (*)(void*)>(dlsym(RTLD_NEXT, "pthread_mutex_unlock"));
[[gnu::tls_model("initial-exec")]] thread_local volatile std::uint64_t readings[3];
}  // namespace

extern "C" int pthread_mutex_lock(void* mutex) {
  readings[0] = RIB_BARE_TICK();
  const int result = next_lock(mutex);
  readings[1] = RIB_BARE_TICK();
  return result;
}

extern "C" int pthread_mutex_unlock(void* mutex) {
  readings[2] = RIB_BARE_TICK();
  return next_unlock(mutex);
}
