#include "workloads/files/reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "platform/page_cache.hpp"
#include "workloads/files/file_system.hpp"
#include "workloads/files/io_buffer.hpp"

namespace rib::files {

Reader::Reader(std::vector<std::filesystem::path> paths, const Job& job)
    : paths_(std::move(paths)),
      job_(job),
      buffer_(io_buffer(job.options.call_bytes)),
      // Odd, so that two streams which alternate are both seen.
      spacing_((job.reading_calls() / most_times + 1) | 1),
      times_((job.reading_calls() / spacing_ + 1) * sizeof(Call)) {}

void Reader::prepare(bool insists) {
  close();
  for (const std::filesystem::path& path : paths_) {
    const std::optional<std::string> fault = set_cached_share(path, job_.cached);
    if (fault && insists) throw std::runtime_error(*fault);
  }
  // A descriptor remembers how far it has read ahead, so each stream and each pass gets its own.
  for (std::size_t stream = 0; stream < job_.reading.streams().size(); ++stream)
    open_.push_back(FileDescriptor::open(paths_[stream % paths_.size()],
                                         O_RDONLY | (job_.options.direct ? O_DIRECT : 0)));
  calls_ = kept_ = 0;
}

void Reader::read(const Block& block) {
  block.in_pieces(job_.options.call_bytes, [&](const Block& piece) {
    const Ticks start = tick();
    const std::size_t got =
        open_[piece.file].read_at(piece.offset, buffer_.as<char>().first(piece.bytes)).size();
    const Ticks ticks = tick() - start;
    if (got != piece.bytes)
      throw std::runtime_error(
          fmt::format("'{}' has become shorter", paths_[piece.file % paths_.size()].native()));
    if (calls_++ == kept_ * spacing_)
      times_.as<Call>()[kept_++] = {static_cast<float>(ticks), job_.reading.streams()[piece.file].is_random};
  });
}

void Reader::report(Meter& meter) {
  meter.report("iops", 1e9 * static_cast<double>(calls_) / meter.elapsed_ns());
  // In place, so that the samples are charged with no page faults. A percentile needs a call beyond it.
  const auto percentile = [&](std::string_view figure, std::span<Call> calls, std::size_t one_in) {
    if (calls.size() < one_in && one_in > 2) return;
    const auto nth = calls.end() - 1 - static_cast<std::ptrdiff_t>(calls.size() / one_in);
    std::ranges::nth_element(calls, nth, {}, &Call::ticks);
    meter.report(figure, static_cast<double>(nth->ticks) / meter.ledger().ticks_per_ns);
  };
  const std::span<Call> all = times_.as<Call>().first(kept_);
  percentile("read_p50_ns", all, 2);
  percentile("read_p99_ns", all, 100);
  percentile("read_p999_ns", all, 1000);
  const std::span<Call> random(all.begin(), std::ranges::partition(all, &Call::is_random).begin());
  if (random.empty() || random.size() == all.size()) return;
  percentile("random_p50_ns", random, 2);
  percentile("random_p99_ns", random, 100);
}

std::optional<std::uint64_t> Reader::extents() const {
  std::uint64_t total = 0;
  for (const std::filesystem::path& path : paths_) {
    const auto extents = extents_of(FileDescriptor::open(path, O_RDONLY));
    if (!extents) return std::nullopt;
    total += *extents;
  }
  return total;
}

}  // namespace rib::files
