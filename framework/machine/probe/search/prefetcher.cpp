// Every walk here is flushed, and then followed once by dependent loads. So each load waits for memory unless
// a prefetcher has run ahead, and the walk's time over that of a scattered one is the share that waited.

#include "machine/probe/search/prefetcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <map>

#include "base/units.hpp"
#include "machine/probe/search/ballot.hpp"
#include "machine/probe/search/inquiry.hpp"

namespace rib::probe {
namespace {

/// A walk is followed if at most this share of its loads wait, and lost if at least that share does.
constexpr double followed_share = 0.6;
constexpr double lost_share = 0.85;
/// Before a sharp step, the share has risen by no more than this.
constexpr double level_rise = 0.1;

constexpr std::size_t longest_stride_bytes = std::size_t{256} << 10;
constexpr std::size_t most_streams = 256;
constexpr std::size_t strided_loads = 256;
constexpr std::size_t loads_in_stream = 64;
/// Some cores fetch the lines next to each miss, and keep track of no stream for that.
constexpr std::size_t stream_stride_lines = 2;

using Offsets = std::vector<std::size_t>;

/// One quantity: the largest count, of lines in a stride or of streams, that is still followed.
struct Reach : Asked<Capacity> {
  std::string_view curve;
  std::size_t unit = 1;  ///< of the answer, for each of the count
  std::size_t most = 0;
  std::string most_in_words;
  std::function<Offsets(std::size_t)> walk;

  CapacityBallot votes;
  std::map<std::size_t, double> least_ns;  ///< by count
};

class PrefetcherSearch {
 public:
  PrefetcherSearch(Observer& observer, std::size_t line_bytes)
      : observer_(observer), inquiry_(observer, [] {}), line_bytes_(line_bytes) {
    stride_ = {{{"prefetch_stride"}},
               curve::stride,
               line_bytes,
               longest_stride_bytes / line_bytes,
               "every stride up to " + format_bytes(longest_stride_bytes),
               [this](std::size_t lines) { return streams_of(1, strided_loads, lines); }};
    streams_ = {
        {{"prefetch_streams"}},
        curve::streams,
        1,
        most_streams,
        fmt::format("{} streams and more", most_streams),
        [this](std::size_t count) { return streams_of(count, loads_in_stream, stream_stride_lines); }};
    stride_.patience_ns = streams_.patience_ns = 0.3e9;
  }

  void add_to(Result& result) {
    inquiry_.take_turns([&] {
      for (Reach* const reach : {&stride_, &streams_})
        inquiry_.ask(*reach, {}, [&] { return reach->votes.cast(find(*reach)); });
    });
    result.findings.push_back(inquiry_.capacity_finding("bytes", stride_));
    result.findings.push_back(inquiry_.capacity_finding("streams", streams_));
    for (const Reach* const reach : {&stride_, &streams_}) {
      if (reach->least_ns.empty()) continue;
      Curve& drawn = result.curves.emplace_back(Curve{std::string(reach->curve)});
      for (const auto& [count, ns] : reach->least_ns)
        drawn.points.push_back({static_cast<double>(count * reach->unit), ns});
    }
  }

 private:
  /// Each stream begins at a random page of a slot of its own. They take their turns in a random order, since
  /// a regular one would be just a longer stride.
  Offsets streams_of(std::size_t count, std::size_t loads, std::size_t stride_lines) {
    const std::size_t page = observer_.page_bytes();
    const std::size_t pages = (loads * stride_lines * line_bytes_ + page - 1) / page;
    const std::size_t spare_pages = count > 1 ? 8 : 256;
    Offsets starts(count);
    for (std::size_t i = 0; i < count; ++i)
      starts[i] = (i * (pages + spare_pages + 2) + observer_.random()() % spare_pages) * page;
    std::ranges::shuffle(starts, observer_.random());
    Offsets offsets(count * loads);
    for (std::size_t i = 0; i < offsets.size(); ++i)
      offsets[i] = starts[i % count] + i / count * stride_lines * line_bytes_;
    return offsets;
  }

  Offsets scattered() {
    Offsets offsets = streams_of(strided_loads, 1, 1);
    for (std::size_t& offset : offsets)
      offset += observer_.random()() % (observer_.page_bytes() / line_bytes_) * line_bytes_;
    return offsets;
  }

  double ns_for(const Offsets& offsets) {
    observer_.require_time();
    observer_.machine().reserve(std::ranges::max(offsets) + line_bytes_);
    const Reload reload{.offsets = offsets, .line_bytes = line_bytes_, .flush = true, .has_one_load = true};
    return observer_.machine().ns_per_load(reload).front();
  }

  /// A prefetcher may miss a walk that it can follow, but nothing makes a lost walk quick. So the quickest
  /// sample counts, and a count that seems lost gets more of them.
  double waiting_share(Reach& reach, std::size_t count, bool needs_quiet) {
    constexpr int most_samples = 8;
    double least_ns = std::numeric_limits<double>::infinity();
    double control_ns = least_ns;
    for (int sample = 0; sample < most_samples && (sample < 3 || least_ns > followed_share * control_ns);
         ++sample) {
      const auto take = [&] { return least_ns = std::min(least_ns, ns_for(reach.walk(count))); };
      static_cast<void>(needs_quiet ? observer_.quietly(take) : take());
      control_ns = std::min(control_ns, ns_for(scattered()));
    }
    const auto [kept, is_new] = reach.least_ns.try_emplace(count, least_ns);
    kept->second = std::min(kept->second, least_ns);
    return least_ns / control_ns;
  }

  /// Whether the last count that is followed is so as well and as often as a clearly smaller one. The
  /// quickest sample alone would make a step of what is only a falling chance.
  bool is_level_up_to(const Reach& reach, std::size_t count) {
    constexpr int samples = 6;
    if (count == 1) return true;
    const std::size_t smaller = count - std::max<std::size_t>(count / 4, 1);
    double rise = 0;
    for (int sample = 0; sample < samples; ++sample) {
      double extra_ns = 0;
      observer_.quietly([&] { return extra_ns = ns_for(reach.walk(count)) - ns_for(reach.walk(smaller)); });
      rise += extra_ns / ns_for(scattered()) / samples;
    }
    return rise <= level_rise;
  }

  Capacity find(Reach& reach) {
    std::map<std::size_t, double> shares;
    const auto share = [&](std::size_t count) {
      if (!shares.contains(count)) shares[count] = waiting_share(reach, count, false);
      return shares[count];
    };
    // The largest count that waits less than this share, and 0 if none does.
    const auto last_below = [&](double limit) {
      std::size_t low = 0;
      for (std::size_t count = 1; count <= reach.most; count *= 2) low = share(count) < limit ? count : low;
      if (low == 0 || 2 * low > reach.most) return low;
      for (std::size_t high = 2 * low; high - low > 1;)
        (share((low + high) / 2) < limit ? low : high) = (low + high) / 2;
      return low;
    };
    // Another thread may hold some of the prefetcher's entries, so the first lost count must be lost in quiet
    // too.
    std::size_t followed = last_below(followed_share);
    for (; followed < reach.most; ++followed) {
      shares[followed + 1] = std::min(share(followed + 1), waiting_share(reach, followed + 1, true));
      if (shares[followed + 1] >= followed_share) break;
    }
    if (followed == 0) throw Inconclusive("no prefetcher ran ahead of the loads");
    if (followed == reach.most) throw Hopeless("the prefetcher follows " + reach.most_in_words);
    const std::size_t helped = last_below(lost_share);
    if (helped > 2 * followed || helped == reach.most)
      throw Inconclusive("the prefetcher's help fades too gradually");
    for (const auto& [count, waiting] : shares) {
      if (count < followed && waiting >= lost_share)
        throw Inconclusive("the prefetcher follows some walks and not easier ones");
    }
    if (helped == followed && is_level_up_to(reach, followed))
      return Capacity::exactly(followed * reach.unit);
    // The fading begins before it shows, and ends after, the more so the more gradual it is.
    const std::size_t easy = std::min(
        last_below(std::min(share(std::max<std::size_t>(followed / 2, 1)), followed_share) + level_rise),
        followed);
    const std::size_t width = helped + 1 - easy;
    return {followed * reach.unit, (easy - std::min(width, easy / 2)) * reach.unit,
            (helped + 1 + width / 2) * reach.unit};
  }

  Observer& observer_;
  Inquiry inquiry_;
  std::size_t line_bytes_;
  Reach stride_;
  Reach streams_;
};

}  // namespace

void add_prefetcher(Result& result, Observer& observer) {
  const std::optional<double> line_bytes = result.find("line_size")->measured;
  if (!line_bytes) {
    result.findings.push_back({.quantity = "prefetch_stride", .unit = "bytes", .reason = "needs line_size"});
    result.findings.push_back(
        {.quantity = "prefetch_streams", .unit = "streams", .reason = "needs line_size"});
    return;
  }
  for (;;) {
    try {
      PrefetcherSearch(observer, static_cast<std::size_t>(*line_bytes)).add_to(result);
      result.duration_ns = observer.elapsed_ns();
      return;
    } catch (const FalseCalm&) {
      observer.forget();
    }
  }
}

}  // namespace rib::probe
