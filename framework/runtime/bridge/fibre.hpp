#pragma once

#include <functional>
#include <memory>

namespace rib::bridge {

/// A function that runs in turns with its caller and on its thread. Changing turns makes no system call. A
/// fibre that is destroyed before its end is abandoned and not unwound, since users' code need not be able to
/// unwind.
///
/// It runs on the thread's real stack while that is free, since a garbage collector looks for its roots
/// there. Otherwise it gets a stack of its own.
class Fibre {
 public:
  /// Frees the thread's stack for fibres, by running `work` on another. It must end the process.
  static void lend_stack(const std::function<void()>& work);

  /// The function does not begin before `resume`.
  explicit Fibre(std::function<void()> function);
  Fibre(const Fibre&) = delete;
  Fibre& operator=(const Fibre&) = delete;
  ~Fibre();

  /// Returns when the function yields or ends, and throws what it threw. It does nothing if the function has
  /// lent its stack to one that was abandoned there.
  void resume();
  /// For the function.
  void yield();
  /// The same, but other fibres may meanwhile run below it on the real stack, as if it had called them.
  void yield_and_lend();
  [[nodiscard]] bool has_ended() const;

  struct Contexts;

 private:
  std::unique_ptr<Contexts> contexts_;
};

}  // namespace rib::bridge
