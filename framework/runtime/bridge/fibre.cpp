#include "runtime/bridge/fibre.hpp"

#include <sys/mman.h>

#include <boost/context/fiber.hpp>
#include <rib/declaration.hpp>

#include "base/errors.hpp"
#include "platform/mapping.hpp"
#include "runtime/bridge/deferred_error.hpp"

namespace rib::bridge {

namespace context = boost::context;

struct Fibre::Contexts {
  void run(context::fiber&& caller) {
    callers = std::move(caller);
    error.guard(work);
    has_ended = true;
  }

  std::function<void()> work;
  context::fiber own;
  context::fiber callers;
  DeferredError error;
  bool has_begun = false;
  bool has_ended = false;
  bool is_on_real_stack = false;
  bool is_lending = false;
};

namespace {

/// The thread's real stack.
struct RealStack {
  context::fiber free;                  ///< continues on it; empty while a fibre is in the middle of its work
  Fibre::Contexts* lender = nullptr;    ///< the innermost fibre that waits on it
  Fibre::Contexts* borrower = nullptr;  ///< the one that is to begin on it
};

/// Never destroyed, since that would unwind what waits on it.
RealStack& real_stack() {
  thread_local auto* const one = new RealStack();
  return *one;
}

/// Waits on the real stack, and runs each fibre that borrows it. Returns when it is resumed without one.
void serve(context::fiber& callers) {
  while (true) {
    callers = std::move(callers).resume();
    Fibre::Contexts* const borrower = std::exchange(real_stack().borrower, nullptr);
    if (borrower == nullptr) return;
    borrower->run(std::move(callers));
    callers = std::move(borrower->callers);
  }
}

/// Larger than a main thread's, with a guard page. Only what is used takes memory.
struct OwnStack {
  static context::stack_context allocate() {
    context::stack_context stack;
    stack.size = 64 * MiB;
    void* const bottom = mmap(nullptr, stack.size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (bottom == MAP_FAILED || mprotect(bottom, page_bytes(), PROT_NONE) != 0)
      throw_errno("cannot make a stack");
    stack.sp = static_cast<char*>(bottom) + stack.size;
    return stack;
  }
  static void deallocate(context::stack_context& stack) {
    munmap(static_cast<char*>(stack.sp) - stack.size, stack.size);
  }
};

}  // namespace

void Fibre::lend_stack(const std::function<void()>& work) {
  context::fiber other(std::allocator_arg, OwnStack(), [&](context::fiber&& real) {
    real_stack().free = std::move(real);
    work();
    return std::move(real_stack().free);
  });
  serve(other);
}

Fibre::Fibre(std::function<void()> function)
    : contexts_(std::make_unique<Contexts>(Contexts{std::move(function)})) {}

Fibre::~Fibre() {
  if (contexts_->has_begun && !has_ended()) [[maybe_unused]]
    const Contexts* const abandoned = contexts_.release();
}

void Fibre::resume() {
  Contexts& all = *contexts_;
  RealStack& real = real_stack();
  if (all.is_lending) {
    if (!real.free || real.lender != &all) return;
    all.own = std::move(real.free);
  } else if (!std::exchange(all.has_begun, true)) {
    all.is_on_real_stack = static_cast<bool>(real.free);
    if (all.is_on_real_stack) {
      real.borrower = &all;
      all.own = std::move(real.free);
    } else {
      all.own = context::fiber(std::allocator_arg, OwnStack(), [&all](context::fiber&& caller) {
        all.run(std::move(caller));
        return std::move(all.callers);
      });
    }
  }
  all.own = std::move(all.own).resume();
  if (all.is_on_real_stack && (all.has_ended || all.is_lending)) real.free = std::move(all.own);
  all.error.raise();
}

void Fibre::yield() { contexts_->callers = std::move(contexts_->callers).resume(); }

void Fibre::yield_and_lend() {
  if (!contexts_->is_on_real_stack) return yield();
  Contexts* const outer = std::exchange(real_stack().lender, contexts_.get());
  contexts_->is_lending = true;
  serve(contexts_->callers);
  contexts_->is_lending = false;
  real_stack().lender = outer;
}

bool Fibre::has_ended() const { return contexts_->has_ended; }

}  // namespace rib::bridge
