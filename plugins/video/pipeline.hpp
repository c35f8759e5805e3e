#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace rib::video {

/// When a thread that waits is woken.
enum class Handover {
  batch,  ///< once all the buffers are ready for it
  frame,  ///< once one is
};

/// One pass of a producer thread and a consumer over a ring of buffers. Both wait on condition variables.
class Pipeline {
 public:
  /// Fills or empties the buffer with this number.
  using Stage = std::function<void(std::size_t buffer)>;

  /// Starts the producer's thread, which waits for `run`.
  Pipeline(std::size_t buffers, std::size_t frames, Handover handover, Stage produce);
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline();

  /// Consumes every frame on the calling thread. Throws what either stage throws.
  void run(const Stage& consume);

 private:
  void produce_all(const Stage& produce);
  void stop(std::exception_ptr failure);
  [[nodiscard]] bool producer_may_resume() const;
  [[nodiscard]] bool consumer_may_resume() const;

  const std::size_t buffers_;
  const std::size_t frames_;
  const std::size_t wake_at_buffers_;

  std::mutex mutex_;
  std::condition_variable room_;
  std::condition_variable work_;
  std::size_t produced_ = 0;
  std::size_t consumed_ = 0;
  bool started_ = false;
  bool stopped_ = false;
  std::exception_ptr failure_;

  std::jthread producer_;  // last, so that it starts after and ends before all that it uses
};

}  // namespace rib::video
