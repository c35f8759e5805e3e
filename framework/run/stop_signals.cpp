#include "run/stop_signals.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace rib {
namespace {

constexpr std::array<int, 3> stop_signals = {SIGINT, SIGTERM, SIGHUP};
int latest_stop = 0;

}  // namespace

// The signals are blocked and collected, so there is no handler, and none can slip in just before a sleep.
StopSignals::StopSignals() {
  sigemptyset(&awaited_);
  for (const int number : stop_signals) sigaddset(&awaited_, number);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler == SIG_IGN) sigdelset(&awaited_, SIGHUP);  // nohup
  std::signal(SIGCHLD, SIG_DFL);  // if inherited as ignored, no status is kept
  sigaddset(&awaited_, SIGCHLD);
  sigprocmask(SIG_BLOCK, &awaited_, &previous_);
}

StopSignals::~StopSignals() { sigprocmask(SIG_SETMASK, &previous_, nullptr); }

void StopSignals::wait(double ns) {
  const auto whole_ns = static_cast<std::int64_t>(std::clamp(ns, 0.0, 3600e9));
  const timespec timeout{whole_ns / 1'000'000'000, whole_ns % 1'000'000'000};
  const int number = sigtimedwait(&awaited_, nullptr, &timeout);
  if (number > 0 && number != SIGCHLD) latest_stop = received_ = number;
}

int StopSignals::received() {
  sigset_t stops = awaited_;
  sigdelset(&stops, SIGCHLD);
  const timespec at_once{};
  for (int number = 0; (number = sigtimedwait(&stops, nullptr, &at_once)) > 0;)
    latest_stop = received_ = number;
  return received_;
}

int StopSignals::latest() { return latest_stop; }

void StopSignals::ignore_in_child() {
  for (const int number : stop_signals) std::signal(number, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace rib
