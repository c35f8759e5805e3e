#include "plugins/video/pipeline.hpp"

#include <utility>

namespace rib::video {

Pipeline::Pipeline(std::size_t buffers, std::size_t frames, Handover handover, Stage produce)
    : buffers_(buffers),
      frames_(frames),
      wake_at_buffers_(handover == Handover::batch ? buffers : 1),
      producer_([this, stage = std::move(produce)] {
        try {
          produce_all(stage);
        } catch (...) {
          stop(std::current_exception());
        }
      }) {}

Pipeline::~Pipeline() { stop(nullptr); }

void Pipeline::stop(std::exception_ptr failure) {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  failure_ = std::move(failure);
  room_.notify_one();
  work_.notify_one();
}

bool Pipeline::producer_may_resume() const {
  return stopped_ || (started_ && buffers_ - (produced_ - consumed_) >= wake_at_buffers_);
}

bool Pipeline::consumer_may_resume() const {
  return stopped_ || produced_ - consumed_ >= wake_at_buffers_ || produced_ == frames_;
}

// Both loops notify after unlocking. On one CPU the woken thread would otherwise run only to wait for the
// lock.

void Pipeline::produce_all(const Stage& produce) {
  for (std::size_t frame = 0; frame < frames_; ++frame) {
    std::unique_lock lock(mutex_);
    if (frame % wake_at_buffers_ == 0) room_.wait(lock, [this] { return producer_may_resume(); });
    if (stopped_) return;
    lock.unlock();

    produce(frame % buffers_);

    lock.lock();
    ++produced_;
    const bool wake = consumer_may_resume();
    lock.unlock();
    if (wake) work_.notify_one();
  }
}

void Pipeline::run(const Stage& consume) {
  std::unique_lock lock(mutex_);
  started_ = true;
  lock.unlock();
  room_.notify_one();

  for (std::size_t frame = 0; frame < frames_; ++frame) {
    lock.lock();
    if (frame % wake_at_buffers_ == 0) work_.wait(lock, [this] { return consumer_may_resume(); });
    if (failure_) std::rethrow_exception(failure_);
    lock.unlock();

    consume(frame % buffers_);

    lock.lock();
    ++consumed_;
    const bool wake = producer_may_resume();
    lock.unlock();
    if (wake) room_.notify_one();
  }
}

}  // namespace rib::video
