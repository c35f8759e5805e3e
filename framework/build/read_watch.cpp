#include "build/read_watch.hpp"

#include <fmt/format.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/errors.hpp"

namespace rib::build {
namespace {

[[noreturn]] void refuse_watch(std::string_view limit) {
  throw InputError(fmt::format(
      "--against: cannot watch which files the old side reads; raise the sysctl fs.inotify.{}, or "
      "name large folders with --unchanged",
      limit));
}

}  // namespace

void ReadWatch::add(const std::filesystem::path& path) { add_watch(path, IN_CLOSE_NOWRITE); }

void ReadWatch::add_once(const std::filesystem::path& file) {
  add_watch(file, IN_CLOSE_NOWRITE | IN_ACCESS | IN_ONESHOT);
}

void ReadWatch::add_watch(const std::filesystem::path& path, std::uint32_t mask) {
  if (events_.get() < 0) {
    const int events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (events < 0) refuse_watch("max_user_instances");
    events_ = FileDescriptor(events, "inotify");
  }
  const int watch = inotify_add_watch(events_.get(), path.c_str(), mask);
  if (watch >= 0) paths_[watch] = path;
  if (watch < 0 && (errno == ENOSPC || errno == ENOMEM)) refuse_watch("max_user_watches");
}

std::set<std::filesystem::path> ReadWatch::take() {
  std::set<std::filesystem::path> files;
  std::array<char, 4096> buffer{};
  for (ssize_t size = 0; (size = read(events_.get(), buffer.data(), buffer.size())) > 0;) {
    inotify_event event{};
    for (const char* at = buffer.data(); at < buffer.data() + size; at += sizeof event + event.len) {
      std::memcpy(&event, at, sizeof event);
      if ((event.mask & IN_Q_OVERFLOW) != 0) refuse_watch("max_queued_events");
      if (event.mask != IN_CLOSE_NOWRITE && event.mask != IN_ACCESS) continue;
      const std::filesystem::path& path = paths_.at(event.wd);
      files.insert(event.len > 0 ? path / (at + sizeof event) : path);
    }
  }
  return files;
}

}  // namespace rib::build
