#include "run/store_lock.hpp"

#include <fcntl.h>

#include "base/errors.hpp"

namespace rib {

StoreLock::StoreLock(const std::filesystem::path& store) : file_(FileDescriptor::open(store, O_RDWR)) {}

bool StoreLock::try_to_take() const {
  // One byte that SQLite never locks. Unlike a plain POSIX lock, this kind survives SQLite closing the file.
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = 0, .l_len = 1};
  if (fcntl(file_.get(), F_OFD_SETLK, &range) == 0) return true;
  if (errno == EAGAIN || errno == EACCES) return false;
  throw_errno("cannot lock the store");
}

}  // namespace rib
