#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <random>
#include <rib/workload.hpp>
#include <stdexcept>
#include <string>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "platform/chain.hpp"
#include "platform/mapping.hpp"
#include "platform/page_cache.hpp"

namespace rib {
namespace {

class PageFault : public Workload {
 public:
  static Declaration declare() {
    return {.parameters =
                {choice_parameter("kind", {"minor", "major"},
                                  "The first write to new memory, or a read from the scratch disk"),
                 count_parameter("pages", 64, "Pages touched in one sample").at_least(1).at_most(1 << 24)},
            .figures = {{"faults", "Faults of that kind, as the kernel counted them"}}};
  }

  static Needs needs(const Setup& setup) {
    const bool major = setup.text("kind") == "major";
    if (const auto why = major ? why_never_cold(setup.scratch()) : std::nullopt)
      throw Skip(*why + "; give --scratch a folder on another file system");
    const std::uint64_t bytes = setup.count("pages") * page_bytes();
    return {.memory_bytes = bytes,
            .disk_bytes = major ? bytes : 0,
            .setup_ns = major ? 10e6 : 0,
            .call_ns = static_cast<double>(setup.count("pages")) * (major ? 100e3 : 1500)};
  }

  explicit PageFault(const Setup& setup)
      : major_(setup.text("kind") == "major"),
        offsets_(chain_offsets(setup.count("pages"), setup.count("pages"), page_bytes(), Pattern::random,
                               setup.seed())) {
    const std::size_t bytes = offsets_.size() * page_bytes();
    if (!major_) {
      memory_ = Mapping(bytes);
      return;
    }
    file_ = FileDescriptor::open(setup.scratch() / "pages", O_RDWR | O_CREAT);
    memory_ = map_on_disk(bytes, setup.seed());
  }

  void run(Meter& meter) override {
    drop_pages();
    meter.interfere();
    const long before = faults();
    meter.start();
    touch_pages();
    meter.stop(offsets_.size());
    const auto taken = static_cast<std::size_t>(faults() - before);
    if (taken < offsets_.size())
      throw std::runtime_error("some pages stayed in memory, and took no such fault");
    meter.report("faults", static_cast<double>(taken));
  }

 private:
  [[nodiscard]] Mapping map_on_disk(std::size_t bytes, std::uint64_t seed) const {
    // Random, so that no layer below can compress the pages or leave holes for them.
    std::mt19937_64 random(seed);
    std::string page(page_bytes(), '\0');
    for (std::size_t written = 0; written < bytes; written += page.size()) {
      std::ranges::generate(page, [&] { return static_cast<char>(random()); });
      file_.write_all(page);
    }
    Mapping mapping = Mapping::shared(file_, bytes);
    // Without read-ahead, each page takes a fault of its own.
    if (madvise(mapping.data(), bytes, MADV_RANDOM) != 0) throw_errno("cannot turn read-ahead off");
    return mapping;
  }

  void drop_pages() const {
    if (madvise(memory_.data(), memory_.size(), MADV_DONTNEED) != 0) throw_errno("cannot unmap the pages");
    if (major_) evict(file_);
  }

  void touch_pages() const {
    volatile std::byte* const bytes = memory_.data();
    if (major_) {
      for (const std::size_t offset : offsets_) keep(std::to_integer<int>(bytes[offset]));
    } else {
      for (const std::size_t offset : offsets_) bytes[offset] = std::byte{1};
    }
  }

  [[nodiscard]] long faults() const {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return major_ ? usage.ru_majflt : usage.ru_minflt;
  }

  bool major_;
  std::vector<std::size_t> offsets_;
  FileDescriptor file_;
  Mapping memory_;
};

RIB_REGISTER(PageFault, "page-fault", "Touches pages that are not mapped; an operation is a fault");

}  // namespace
}  // namespace rib
