#include <cstdint>
#include <rib/workload.hpp>

#include "workloads/files/file_set.hpp"
#include "workloads/files/file_system.hpp"
#include "workloads/files/job.hpp"

namespace rib {
namespace {

class Files : public Workload {
 public:
  static Declaration declare() {
    return {.parameters = files::Job::parameters(),
            .phases = {"write", "read"},
            .figures = {{"mib_per_s", "Throughput"},
                        {"extents", "The contiguous pieces of all the files together"},
                        {"flush_ns", "The part of the write phase spent in the closing fsync"},
                        {"fetched_bytes", "What the read phase took from the device, read-ahead included"}}};
  }

  static Needs needs(const Setup& setup) {
    files::require_cold_reads(setup.scratch());
    const files::Job job(setup);
    if (job.options.direct) job.require_alignment(files::sector_bytes);
    return job.needs(setup.role());
  }

  explicit Files(const Setup& setup)
      : job_(setup), files_(setup.scratch(), job_.options, setup.seed()), role_(setup.role()) {
    if (job_.options.direct) job_.require_alignment(files::direct_alignment_bytes(setup.scratch()));
    if (role_ == Role::measured || job_.interferes_by_writing) return;
    files_.create();
    write_pass();
    settle();
  }

  void run(Meter& meter) override {
    if (role_ == Role::interfering) {
      meter.interfere();
      meter.start();
      const std::uint64_t bytes = step();
      meter.stop(bytes);
      return;
    }
    time_writing(meter);
    settle();
    time_reading(meter);
    // Afterwards, not between the calls: read-ahead would go on while the meter stood still.
    files_.verify();
    files_.remove();
  }

 private:
  void time_writing(Meter& meter) {
    files_.create();
    meter.interfere();
    meter.start();
    const std::uint64_t bytes = write_pass();
    meter.stop(bytes);
    const double before_flush_ns = meter.elapsed_ns();
    // Without this, delayed writing would time little more than a copy into the page cache.
    meter.start();
    files_.flush();
    meter.stop(0);
    meter.report("flush_ns", meter.elapsed_ns() - before_flush_ns);
    report(meter, bytes);
  }

  /// The first read of new data can take several times as long as later cold reads. So it is never timed,
  /// and it takes the files one after another whatever the point's mode and order.
  void settle() {
    files_.evict();
    files_.verify();
    files_.evict();
    files_.require_cold();
  }

  void time_reading(Meter& meter) {
    meter.phase("read");
    meter.interfere();
    const std::uint64_t fetched_before = files::fetched_bytes();
    meter.start();
    const std::uint64_t bytes = read_pass();
    meter.stop(bytes);
    const std::uint64_t fetched = files::fetched_bytes() - fetched_before;
    if (fetched > 0) meter.report("fetched_bytes", static_cast<double>(fetched));
    report(meter, bytes);
  }

  void report(Meter& meter, std::uint64_t bytes) const {
    meter.report("mib_per_s", static_cast<double>(bytes) / MiB / (meter.elapsed_ns() * 1e-9));
    if (const auto extents = files_.extents()) meter.report("extents", static_cast<double>(*extents));
  }

  std::uint64_t write_pass() {
    for (std::uint64_t i = 0; i < job_.writing.steps(); ++i) files_.write(job_.writing.at(i));
    return job_.options.files * job_.options.file_bytes;
  }

  std::uint64_t read_pass() {
    std::uint64_t bytes = 0;
    for (std::uint64_t i = 0; i < job_.reading.steps(); ++i) {
      const files::Block block = job_.reading.at(i);
      files_.read(block);
      bytes += block.bytes;
    }
    return bytes;
  }

  std::uint64_t step() {
    const files::Schedule& schedule = job_.interferes_by_writing ? job_.writing : job_.reading;
    const std::uint64_t index = steps_taken_++ % schedule.steps();
    if (job_.interferes_by_writing) {
      if (index == 0) files_.create();
      files_.write(schedule.at(index));
    } else {
      if (index == 0) files_.evict();
      files_.read(schedule.at(index));
    }
    return schedule.at(index).bytes;
  }

  files::Job job_;
  files::FileSet files_;
  Role role_;
  std::uint64_t steps_taken_ = 0;
};

RIB_REGISTER(Files, "files", "Writes files, then reads them cold; an operation is a byte");

}  // namespace
}  // namespace rib
