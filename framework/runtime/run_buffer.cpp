#include "runtime/run_buffer.hpp"

#include <unistd.h>

#include "base/errors.hpp"

namespace rib {

RunBuffer::RunBuffer(const FileDescriptor& file, const Job& job) {
  const std::vector<SampleLayout> layouts = job.layouts();
  series_ = layouts.front().arms * layouts.front().phases.size();
  const std::size_t bytes =
      sizeof(Outcome) + (series_ + job.rows() * row_words(layouts)) * sizeof(std::uint64_t);
  if (ftruncate(file.get(), static_cast<off_t>(bytes)) != 0) throw_errno("cannot make the sample buffer");
  memory_ = Mapping::shared(file, bytes);
}

}  // namespace rib
