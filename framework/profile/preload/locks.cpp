// Mutexes, read-write locks and condition waits, of POSIX and of C11.

#include <threads.h>

#include "profile/preload/arch/bare_tick.hpp"
#include "profile/preload/calls.hpp"
#include "profile/preload/lock_table.hpp"
#include "profile/preload/names.hpp"
#include "profile/preload/thread.hpp"

namespace rib::profile {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

enum class Mode { mutex, c11_mutex, read, write };

constexpr bool is_read_write(Mode mode) { return mode == Mode::read || mode == Mode::write; }
constexpr int busy_result(Mode mode) { return mode == Mode::c11_mutex ? int{thrd_busy} : EBUSY; }

/// glibc's fields, whose places its static initialisers fix. An mtx_t has them too.
const auto& fields_of(const void* mutex) { return static_cast<const pthread_mutex_t*>(mutex)->__data; }

/// Whether a recursive mutex is held more than once. Only the outermost hold is timed.
bool is_nested(const void* address, Mode mode) {
  return !is_read_write(mode) && fields_of(address).__count > 1;
}

[[gnu::always_inline]] inline Thread* recording_thread() {
  Thread* const thread = process.skips_locks ? nullptr : Thread::current();
  return process.skips_locks ? nullptr : thread;  // only a first call learns the settings
}

[[gnu::noinline]] NameId first_use(Lock* lock, const void* address, Mode mode, const void* caller) {
  if (lock == nullptr) return other_locks;
  NameId none = 0;
  if (lock->name == none)
    lock->name.compare_exchange_strong(none,
                                       name_lock(address, is_read_write(mode), Origin::lock_taken, caller));
  if (!lock->used.exchange(true)) ++process.arena->names[lock->name].locks;
  return lock->name;
}

[[gnu::always_inline]] inline NameId name_of(Lock* lock, const void* address, Mode mode, const void* caller) {
  if (lock != nullptr && lock->used.load(std::memory_order_acquire)) [[likely]]
    return lock->name.load(relaxed);
  return first_use(lock, address, mode, caller);
}

/// Readers hold a lock together, and counters belong to a thread: the thread keeps the start of such holds.
[[gnu::noinline]] Ticks begin_own_hold(Thread& thread, const void* address, NameId name) {
  Reading& opening = thread.push_held(address, name).opening;
  if (process.lock_counters) {
    thread.open(opening);
  } else {
    opening.thread = 0;
    opening.ticks = tick();
  }
  return opening.ticks;
}

[[gnu::always_inline]] inline void begin_hold(Thread& thread, Lock* lock, const void* address, NameId name,
                                              Mode mode) {
  if (mode == Mode::read || lock == nullptr) {
    begin_own_hold(thread, address, name);
  } else {
    lock->since.store(process.lock_counters ? begin_own_hold(thread, address, name) : bare_tick(), relaxed);
  }
}

/// A hold whose end has been read. It is booked after the release, to keep others waiting no longer.
class EndedHold {
 public:
  [[gnu::always_inline]] EndedHold(Thread& thread, const void* address, Mode mode)
      : thread_(thread), lock_(lock_table.find(address)) {
    since_ = lock_ != nullptr ? lock_->since.load(relaxed) : 0;
    name_ = lock_ != nullptr ? lock_->name.load(relaxed) : other_locks;
    if (since_ != 0) lock_->since.store(0, relaxed);
    if (thread.holds_any() && end_own_hold(address, mode)) [[unlikely]]
      return;
    span_.ticks = between(since_, bare_tick());
  }

  [[gnu::always_inline]] void book() const {
    if (own_) [[unlikely]] {
      add_span(thread_.tally(name_), span_);
    } else if (since_ != 0) {
      add_span(thread_.tally(name_), span_.ticks);
    } else if (name_ != 0) {
      ++thread_.tally(name_).untimed;
    }
  }

  /// For a release that was refused: the owner still holds the lock.
  void undo() const {
    if (since_ != 0) lock_->since.store(since_, relaxed);
  }

 private:
  [[gnu::noinline]] bool end_own_hold(const void* address, Mode mode) {
    Held held;
    if (!thread_.pop_held(address, held)) return false;
    // The note is of an earlier hold if another thread released that one.
    const bool shared = lock_ == nullptr || (is_read_write(mode) && since_ == 0);
    if (!shared && held.opening.ticks != since_) return false;
    span_ = thread_.close(held.opening);
    name_ = held.name;
    return own_ = true;
  }

  Thread& thread_;
  Lock* lock_;
  Ticks since_;
  NameId name_;
  bool own_ = false;
  Reading span_;
};

struct Acquisition {
  Function function;
  Function attempt;  ///< the form that does not wait; it may be `function` itself
  Mode mode;
  const void* caller;
  bool valid = true;  ///< false if `function` may refuse arguments that `attempt` does not have
};

/// glibc's trylock mishandles a robust mutex that cannot be recovered.
bool is_robust(const void* address, Mode mode) {
  return mode == Mode::mutex && (fields_of(address).__kind & 16) != 0;
}

template <class... Deadline>
[[gnu::noinline]] int wait_for(Function function, Tally& tally, bool contended, void* address,
                               Deadline... deadline) {
  const Ticks start = tick();
  const int result = original(function, address, deadline...);
  const Ticks waited = between(start, tick());
  if (!contended) return result;
  ++tally.contended;
  tally.wait_ticks += waited;
  tally.longest_wait = std::max(tally.longest_wait, waited);
  add_to(tally.wait_histogram, waited);
  return result;
}

/// Trying first tells a free lock from a taken one, and spares the free one a reading of the timer.
template <class... Deadline>
[[gnu::always_inline]] inline int acquire(Acquisition how, void* address, Deadline... deadline) {
  Thread* const thread = recording_thread();
  if (thread == nullptr) return pass_on(how.function, address, deadline...);
  Lock* const lock = lock_table.find(address);
  const NameId name = name_of(lock, address, how.mode, how.caller);
  Tally& tally = thread->tally(name);
  const int result = as_call(
      how.function, [ =, &tally ]() __attribute__((always_inline)) {
        if (how.function == how.attempt || !how.valid) return original(how.function, address, deadline...);
        if (is_robust(address, how.mode)) [[unlikely]]
          return wait_for(how.function, tally, fields_of(address).__lock != 0, address, deadline...);
        const int attempted = original(how.attempt, address);
        if (attempted != busy_result(how.mode)) [[likely]]
          return attempted;
        return wait_for(how.function, tally, true, address, deadline...);
      });
  if (result != 0 && result != EOWNERDEAD) [[unlikely]] {
    ++tally.failed;
    return result;
  }
  ++tally.count;
  thread->add_overhead(process.costs.lock_ns);
  if (!is_nested(address, how.mode)) begin_hold(*thread, lock, address, name, how.mode);
  return result;
}

[[gnu::always_inline]] inline int release(Function function, void* address, Mode mode) {
  Thread* const thread = recording_thread();
  if (thread == nullptr || is_nested(address, mode)) return pass_on(function, address);
  thread->latest.address = nullptr;
  const EndedHold hold(*thread, address, mode);
  const int result = pass_on(function, address);
  result == 0 ? hold.book() : hold.undo();
  return result;
}

// Nearly all locking takes a free mutex that the thread knows, and then releases the one it took last. These
// two do only that, and leave all else to the functions above.

[[gnu::noinline]] int lock_any_mutex(void* address, const void* caller) {
  return acquire({Function::pthread_mutex_lock, Function::pthread_mutex_trylock, Mode::mutex, caller},
                 address);
}

[[gnu::noinline]] int unlock_any_mutex(void* address) {
  return release(Function::pthread_mutex_unlock, address, Mode::mutex);
}

[[gnu::always_inline]] inline int lock_mutex(void* address, const void* caller) {
  if (!this_thread.only_times_locks() || is_robust(address, Mode::mutex)) [[unlikely]]
    return lock_any_mutex(address, caller);
  Lock* const lock = lock_table.find(address);
  if (lock == nullptr || !lock->used.load(std::memory_order_acquire)) [[unlikely]]
    return lock_any_mutex(address, caller);
  Tally* const tally = this_thread.known_tally(lock->name.load(relaxed));
  if (tally == nullptr || original(Function::pthread_mutex_trylock, address) != 0) [[unlikely]]
    return lock_any_mutex(address, caller);
  ++tally->count;
  this_thread.add_overhead(process.costs.lock_ns);
  this_thread.latest = {address, lock, tally};
  if (!is_nested(address, Mode::mutex)) [[likely]]
    lock->since.store(bare_tick(), relaxed);
  return 0;
}

[[gnu::always_inline]] inline int unlock_mutex(void* address) {
  Thread::LatestMutex& latest = this_thread.latest;
  if (latest.address != address || !this_thread.only_times_locks() || is_nested(address, Mode::mutex))
      [[unlikely]]
    return unlock_any_mutex(address);
  Lock& lock = *latest.lock;
  const Ticks since = lock.since.load(relaxed);
  if (since == 0) [[unlikely]]
    return unlock_any_mutex(address);
  const Ticks held = between(since, bare_tick());
  lock.since.store(0, relaxed);
  latest.address = nullptr;
  const int result = original(Function::pthread_mutex_unlock, address);
  if (result == 0) [[likely]] {
    add_span(*latest.tally, held);
  } else {
    lock.since.store(since, relaxed);
  }
  return result;
}

/// The wait ends one hold and begins another. A thread that is cancelled in it never comes back here.
template <class... Deadline>
int wait_for_condition(Function function, const void* caller, void* condition, void* mutex,
                       Deadline... deadline) {
  Thread* thread = recording_thread();
  if (thread == nullptr || is_nested(mutex, Mode::mutex))
    return pass_on(function, condition, mutex, deadline...);
  Lock* const lock = lock_table.find(mutex);
  const NameId name = name_of(lock, mutex, Mode::mutex, caller);
  EndedHold(*thread, mutex, Mode::mutex).book();
  const Ticks start = tick();
  const int result = pass_on(function, condition, mutex, deadline...);
  Tally& tally = thread->tally(name);
  ++tally.condition_waits;
  tally.condition_ticks += between(start, tick());
  if (result != EPERM && result != ENOTRECOVERABLE) begin_hold(*thread, lock, mutex, name, Mode::mutex);
  return result;
}

/// Whatever comes to be at this address is another lock. `caller` is null when the old one is destroyed.
int renew(int result, const void* address, Mode mode, const void* caller) {
  Lock* const lock = result == 0 && recording_thread() != nullptr ? lock_table.find(address) : nullptr;
  if (lock == nullptr) return result;
  lock->used.store(false, relaxed);
  lock->since.store(0, relaxed);
  lock->name.store(caller != nullptr ? name_lock(address, is_read_write(mode), Origin::lock_made, caller) : 0,
                   relaxed);
  return result;
}

bool is_valid(const timespec* deadline, clockid_t clock = CLOCK_REALTIME) {
  return deadline != nullptr && deadline->tv_nsec >= 0 && deadline->tv_nsec < 1'000'000'000 &&
         (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC);
}

}  // namespace

#define RIB_CALLER __builtin_return_address(0)

#define RIB_ACQUIRE(name, attempt, mode)                                               \
  RIB_REPLACE(int, name, void* lock) {                                                 \
    return acquire({Function::name, Function::attempt, Mode::mode, RIB_CALLER}, lock); \
  }
#define RIB_ACQUIRE_BY(name, attempt, mode)                                                                \
  RIB_REPLACE(int, name, void* lock, const timespec* end) {                                                \
    return acquire({Function::name, Function::attempt, Mode::mode, RIB_CALLER, is_valid(end)}, lock, end); \
  }
#define RIB_ACQUIRE_BY_CLOCK(name, attempt, mode)                                                           \
  RIB_REPLACE(int, name, void* lock, clockid_t clock, const timespec* end) {                                \
    return acquire({Function::name, Function::attempt, Mode::mode, RIB_CALLER, is_valid(end, clock)}, lock, \
                   clock, end);                                                                             \
  }

RIB_ACQUIRE(pthread_mutex_trylock, pthread_mutex_trylock, mutex)
RIB_ACQUIRE_BY(pthread_mutex_timedlock, pthread_mutex_trylock, mutex)
RIB_ACQUIRE_BY_CLOCK(pthread_mutex_clocklock, pthread_mutex_trylock, mutex)
RIB_ACQUIRE(pthread_rwlock_rdlock, pthread_rwlock_tryrdlock, read)
RIB_ACQUIRE(pthread_rwlock_tryrdlock, pthread_rwlock_tryrdlock, read)
RIB_ACQUIRE_BY(pthread_rwlock_timedrdlock, pthread_rwlock_tryrdlock, read)
RIB_ACQUIRE_BY_CLOCK(pthread_rwlock_clockrdlock, pthread_rwlock_tryrdlock, read)
RIB_ACQUIRE(pthread_rwlock_wrlock, pthread_rwlock_trywrlock, write)
RIB_ACQUIRE(pthread_rwlock_trywrlock, pthread_rwlock_trywrlock, write)
RIB_ACQUIRE_BY(pthread_rwlock_timedwrlock, pthread_rwlock_trywrlock, write)
RIB_ACQUIRE_BY_CLOCK(pthread_rwlock_clockwrlock, pthread_rwlock_trywrlock, write)
RIB_ACQUIRE(mtx_lock, mtx_trylock, c11_mutex)
RIB_ACQUIRE(mtx_trylock, mtx_trylock, c11_mutex)
RIB_ACQUIRE_BY(mtx_timedlock, mtx_trylock, c11_mutex)

RIB_REPLACE(int, pthread_mutex_lock, void* lock) { return lock_mutex(lock, RIB_CALLER); }
RIB_REPLACE(int, pthread_mutex_unlock, void* lock) { return unlock_mutex(lock); }
RIB_REPLACE(int, pthread_rwlock_unlock, void* lock) {
  return release(Function::pthread_rwlock_unlock, lock, Mode::write);
}
RIB_REPLACE(int, mtx_unlock, void* lock) { return release(Function::mtx_unlock, lock, Mode::c11_mutex); }

RIB_REPLACE(int, pthread_cond_wait, void* condition, void* mutex) {
  return wait_for_condition(Function::pthread_cond_wait, RIB_CALLER, condition, mutex);
}
RIB_REPLACE(int, pthread_cond_timedwait, void* condition, void* mutex, const timespec* end) {
  return wait_for_condition(Function::pthread_cond_timedwait, RIB_CALLER, condition, mutex, end);
}
RIB_REPLACE(int, pthread_cond_clockwait, void* condition, void* mutex, clockid_t clock, const timespec* end) {
  return wait_for_condition(Function::pthread_cond_clockwait, RIB_CALLER, condition, mutex, clock, end);
}
RIB_REPLACE(int, cnd_wait, void* condition, void* mutex) {
  return wait_for_condition(Function::cnd_wait, RIB_CALLER, condition, mutex);
}
RIB_REPLACE(int, cnd_timedwait, void* condition, void* mutex, const timespec* end) {
  return wait_for_condition(Function::cnd_timedwait, RIB_CALLER, condition, mutex, end);
}

RIB_REPLACE(int, pthread_mutex_init, void* lock, const void* attributes) {
  return renew(pass_on(Function::pthread_mutex_init, lock, attributes), lock, Mode::mutex, RIB_CALLER);
}
RIB_REPLACE(int, pthread_rwlock_init, void* lock, const void* attributes) {
  return renew(pass_on(Function::pthread_rwlock_init, lock, attributes), lock, Mode::write, RIB_CALLER);
}
RIB_REPLACE(int, mtx_init, void* lock, int type) {
  return renew(pass_on(Function::mtx_init, lock, type), lock, Mode::c11_mutex, RIB_CALLER);
}
RIB_REPLACE(int, pthread_mutex_destroy, void* lock) {
  return renew(pass_on(Function::pthread_mutex_destroy, lock), lock, Mode::mutex, nullptr);
}
RIB_REPLACE(int, pthread_rwlock_destroy, void* lock) {
  return renew(pass_on(Function::pthread_rwlock_destroy, lock), lock, Mode::write, nullptr);
}
RIB_REPLACE(void, mtx_destroy, void* lock) {
  pass_on(Function::mtx_destroy, lock);
  renew(0, lock, Mode::c11_mutex, nullptr);
}

}  // namespace rib::profile
