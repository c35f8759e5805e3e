#include <cstdint>
#include <optional>
#include <rib/workload.hpp>

#include "platform/page_cache.hpp"
#include "workloads/files/file_set.hpp"
#include "workloads/files/file_system.hpp"
#include "workloads/files/job.hpp"
#include "workloads/files/reader.hpp"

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
                        {"fetched_bytes", "What the read phase took from the device, read-ahead included"},
                        {"iops", "System calls a second"},
                        {"read_p50_ns", "The median of single reads"},
                        {"read_p99_ns", "Their 99th percentile, if a pass has 100"},
                        {"read_p999_ns", "Their 99.9th, if it has 1,000"},
                        {"random_p50_ns", "The median of the random streams alone, if there are others"},
                        {"random_p99_ns", "Their 99th percentile"}}};
  }

  static Needs needs(const Setup& setup) {
    const files::Job job(setup);
    const bool is_own = job.existing.empty();
    if (const auto why = why_never_cold(is_own ? setup.scratch() : setup.path("path")); why && job.cached < 1)
      throw Skip(*why + (is_own ? "; give --scratch a folder on another file system" : ""));
    if (job.options.direct) job.require_alignment(files::sector_bytes);
    return job.needs(setup.role());
  }

  explicit Files(const Setup& setup) : job_(setup), role_(setup.role()) {
    std::vector<std::filesystem::path> paths = job_.existing;
    if (job_.options.direct)
      job_.require_alignment(files::direct_alignment_bytes(paths.empty() ? setup.scratch() : paths.front()));
    if (paths.empty()) {
      own_.emplace(setup.scratch(), job_.options, setup.seed());
      while (paths.size() < job_.options.files) paths.push_back(own_->path(paths.size()));
    }
    reader_.emplace(std::move(paths), job_);
    if (!own_ || job_.times_writing || job_.interferes_by_writing) return;
    own_->create();
    job_.writing.pass([&](const files::Block& block) { own_->write(block); });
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
    if (job_.times_writing) {
      time_writing(meter);
      settle();
    }
    time_reading(meter);
    // Afterwards, not between the calls: read-ahead would go on while the meter stood still.
    if (own_) own_->verify();
    if (job_.times_writing) own_->remove();
  }

 private:
  void time_writing(Meter& meter) {
    own_->create();
    std::uint64_t calls = 0;
    meter.interfere();
    meter.start();
    const std::uint64_t bytes =
        job_.writing.pass([&](const files::Block& block) { calls += own_->write(block); });
    meter.stop(bytes);
    const double before_flush_ns = meter.elapsed_ns();
    // Without this, delayed writing would time little more than a copy into the page cache.
    meter.start();
    own_->flush();
    meter.stop(0);
    meter.report("flush_ns", meter.elapsed_ns() - before_flush_ns);
    meter.report("iops", 1e9 * static_cast<double>(calls) / meter.elapsed_ns());
    report(meter, bytes);
  }

  /// The first read of new data can take several times as long as later cold reads. So it is never timed,
  /// and it takes the files one after another whatever the point's mode and order.
  void settle() {
    own_->evict();
    own_->verify();
  }

  void time_reading(Meter& meter) {
    reader_->prepare(true);
    meter.phase("read");
    meter.interfere();
    const std::uint64_t fetched_before = fetched_bytes();
    meter.start();
    const std::uint64_t bytes = job_.reading.pass([&](const files::Block& block) { reader_->read(block); });
    meter.stop(bytes);
    const std::uint64_t fetched = fetched_bytes() - fetched_before;
    // From a cold file nothing is fetched only if the kernel does not count.
    if (fetched > 0 || job_.cached > 0) meter.report("fetched_bytes", static_cast<double>(fetched));
    reader_->report(meter);
    reader_->close();
    report(meter, bytes);
  }

  void report(Meter& meter, std::uint64_t bytes) const {
    meter.report("mib_per_s", static_cast<double>(bytes) / MiB / (meter.elapsed_ns() * 1e-9));
    if (const auto extents = reader_->extents()) meter.report("extents", static_cast<double>(*extents));
  }

  std::uint64_t step() {
    if (job_.interferes_by_writing) {
      if (job_.writing.is_between_passes()) own_->create();
      const files::Block block = job_.writing.next();
      own_->write(block);
      return block.bytes;
    }
    // Whatever is measured may be reading the same files.
    if (job_.reading.is_between_passes()) reader_->prepare(false);
    const files::Block block = job_.reading.next();
    reader_->read(block);
    return block.bytes;
  }

  files::Job job_;
  Role role_;
  std::optional<files::FileSet> own_;
  std::optional<files::Reader> reader_;
};

RIB_REGISTER(Files, "files", "Writes files, and reads them or yours, cold or cached; an operation is a byte");

}  // namespace
}  // namespace rib
