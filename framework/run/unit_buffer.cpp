#include "run/unit_buffer.hpp"

#include <unistd.h>

#include "base/errors.hpp"
#include "plan/sampling.hpp"

namespace rib {

UnitBuffer::UnitBuffer(const FileDescriptor& file, const Job& job) {
  starts_.push_back((sizeof(Header) + job.points.size() * sizeof(PointOutcome)) / sizeof(std::uint64_t));
  for (const JobPoint& point : job.points) {
    starts_.push_back(starts_.back() + point.repeats * repeat_words(point.point, point.counter_passes));
  }
  const std::size_t bytes = starts_.back() * sizeof(std::uint64_t);
  if (ftruncate(file.get(), static_cast<off_t>(bytes)) != 0) throw_errno("cannot make the sample buffer");
  memory_ = Mapping::shared(file, bytes);
}

}  // namespace rib
