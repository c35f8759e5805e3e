#include "machine/probe/search/detect.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <new>
#include <system_error>

#include "base/units.hpp"
#include "machine/probe/search/ballot.hpp"
#include "machine/probe/search/inquiry.hpp"
#include "machine/probe/search/last_cache.hpp"
#include "machine/probe/search/latencies.hpp"
#include "machine/probe/search/second_level.hpp"
#include "machine/probe/search/sweeps.hpp"
#include "machine/probe/search/tlbs.hpp"
#include "machine/probe/search/walks.hpp"

namespace rib::probe {
namespace {

/// A time whose samples take only milliseconds, so that a passing disturbance can move them all alike.
struct BriefTime : Asked<Latency> {
  std::vector<Latency> outcomes;
  int repetitions = 0;
};

class Detection {
 public:
  Detection(Observer& observer, const Listener& listener)
      : observer_(observer), inquiry_(observer, [this, &listener] { tell(listener, findings()); }) {
    // Everything needs the L1d, and no canary guards its search.
    l1d_.patience_ns *= 3;
    l2_.is_long = l3_latency_.is_long = l3_usable_.is_long = l3_before_.is_long = true;
  }

  Result run() {
    inquiry_.take_turns([&] {
      attempt_quick_questions();
      inquiry_.ask(l3_before_, {&line_}, [&] { return read_last_cache(); });
      attempt_l2();
      attempt_l3();
      repeat_brief_times();
    });
    complete_curves();
    inquiry_.ask(l3_after_, {&l3_usable_}, [&] { return read_last_cache(); });
    return {findings(), observer_.curves(), observer_.elapsed_ns(), observer_.quiet_share(),
            1 / observer_.cycle_ns()};
  }

 private:
  void attempt_quick_questions() {
    Observer& o = observer_;
    inquiry_.ask(l1d_, {}, [&] { return l1d_votes_.cast(find_first_level(o, Walk::Kind::loads)); });
    inquiry_.ask(line_, {&l1d_}, [&] { return line_votes_.cast(find_line_bytes(o, l1d_.answer)); });
    // Whatever needs this is measured with the canary in place.
    inquiry_.ask(l1d_latency_, {&line_}, [&] { return place_canary(); });
    inquiry_.ask(dtlb1_, {&l1d_latency_},
                 [&] { return dtlb1_votes_.cast(find_dtlb1_entries(o, l1d_.answer, line_.answer)); });
    inquiry_.ask(l2_latency_, {&dtlb1_}, [&] { return time_l2(); });
    inquiry_.ask(dtlb1_miss_, {&dtlb1_}, [&] { return time_dtlb1_miss(); });
    inquiry_.ask(memory_latency_, {&l1d_latency_}, [&] { return measure_memory_latency(o, line_.answer); });
    inquiry_.ask(l1i_, {&l1d_latency_}, [&] { return l1i_votes_.cast(find_l1i(o, l1i_votes_)); });
    inquiry_.ask(itlb1_, {&l1d_latency_}, [&] {
      const std::size_t l1i_bytes = l1i_.answered ? l1i_.answer.bytes() : least_l1i_bytes;
      return itlb1_votes_.cast(find_itlb1_entries(o, l1i_bytes, line_.answer));
    });
    inquiry_.ask(dtlb2_, {&dtlb1_},
                 [&] { return dtlb2_votes_.cast(find_dtlb2_entries(o, l1d_.answer, dtlb1_.answer)); });
    inquiry_.ask(dtlb2_miss_, {&dtlb2_}, [&] { return time_dtlb2_miss(); });
  }

  void attempt_l2() {
    inquiry_.ask(l2_, {&l1d_latency_},
                 [&] { return l2_votes_.cast(find_second_level(observer_, l1d_.answer, line_.answer)); });
  }

  void attempt_l3() {
    inquiry_.ask(l3_latency_, {&l2_, &memory_latency_}, [&] {
      const Latency latency = measure_latency_beyond(observer_, l2_.answer, line_.answer);
      if (latency.cycles < 0.7 * memory_latency_.answer.cycles) return latency;
      throw Hopeless("no L3 was found: what leaves the L2 is as slow as memory");
    });
    inquiry_.ask(l3_usable_, {&l3_latency_}, [&] { return read_last_cache(); });
  }

  /// Far too long for a quiet window; and what the neighbours take is part of the answer.
  LastCache read_last_cache() {
    const auto revisit = [&](std::uint64_t bytes) {
      observer_.require_time();
      return observer_.machine().revisit(bytes);
    };
    LastCache reading = measure_last_cache(revisit, most_trashed_bytes);
    if (reading.low_bytes == 0) throw Inconclusive("no cache kept anything");
    if (reading.high_bytes > 0) return reading;
    throw Hopeless("a cache still holds some data after " +
                   format_bytes(static_cast<double>(reading.low_bytes)));
  }

  void repeat_brief_times() {
    repeat(l1d_latency_, [&] { return measure_l1d_latency(observer_, l1d_.answer); });
    repeat(l2_latency_, [&] { return time_l2(); });
    repeat(dtlb1_miss_, [&] { return time_dtlb1_miss(); });
    repeat(dtlb2_miss_, [&] { return time_dtlb2_miss(); });
  }

  /// Measures an answered time again, in each of the next few turns, and keeps the middle outcome.
  template <class Attempt>
  void repeat(BriefTime& time, const Attempt& attempt) {
    if (!time.answered || time.repetitions++ >= 4) return;
    if (time.outcomes.empty()) time.outcomes.push_back(time.answer);
    Asked<Latency> again;
    inquiry_.ask(again, {}, attempt);
    if (!again.answered) return;
    time.outcomes.push_back(again.answer);
    std::ranges::sort(time.outcomes, {}, &Latency::cycles);
    time.answer = time.outcomes[(time.outcomes.size() - 1) / 2];
  }

  /// Returns the time of a hit in the L1d.
  Latency place_canary() {
    const std::size_t lines = (l1d_.answer.bytes() - l1d_.answer.way_bytes / 2) / line_.answer;
    Latency latency;
    // The canary needs the time of a hit, and that time is surer when the canary guards it.
    for (int pass = 0; pass < 2; ++pass) {
      latency = measure_l1d_latency(observer_, l1d_.answer);
      observer_.set_canary(strided(observer_, Walk::Kind::loads, lines, line_.answer), latency.cycles);
    }
    return latency;
  }

  Latency time_l2() { return measure_l2_latency(observer_, l1d_.answer, dtlb1_.answer.low); }
  Latency time_dtlb1_miss() { return measure_tlb_miss(observer_, l1d_.answer, dtlb1_.answer, line_.answer); }
  Latency time_dtlb2_miss() { return measure_tlb_miss(observer_, l1d_.answer, dtlb2_.answer, sizeof(void*)); }

  /// The curves matter most when an answer is missing, so they do not wait for any.
  void complete_curves() {
    constexpr std::size_t MiB = std::size_t{1} << 20;
    const std::size_t l2_bytes = l2_.answered ? l2_.answer.bytes() : MiB;
    const std::array<std::function<void()>, 2> sweeps = {
        [&] { sweep_code(observer_, l1i_.answered ? 4 * l1i_.answer.bytes() : MiB / 4); },
        [&] {
          sweep_data(observer_, (l3_usable_.answered ? 2 : 4) * l2_bytes,
                     line_.answered ? line_.answer : Walk::block_bytes);
          if (l3_usable_.answered)
            sweep_long_data(observer_, 2 * l2_bytes, 3 * l3_usable_.answer.high_bytes / 2, line_.answer);
        }};
    for (const auto& sweep : sweeps) {
      try {
        sweep();
      } catch (const std::system_error&) {
        continue;  // the curve ends early; the findings already say what the system refused
      } catch (const std::bad_alloc&) {
        continue;
      }
    }
  }

  [[nodiscard]] Property exact(std::string quantity, std::string unit, const Question& question,
                               std::size_t value) const {
    Property finding = inquiry_.open_finding(std::move(quantity), std::move(unit), question);
    if (question.answered) finding.measured = finding.low = finding.high = static_cast<double>(value);
    return finding;
  }

  [[nodiscard]] Property time(const Asked<Latency>& question) const {
    Property finding = inquiry_.open_finding(std::string(question.name), "ns", question);
    if (!question.answered) return finding;
    const double cycle_ns = observer_.cycle_ns();
    finding.cycles = question.answer.cycles;
    finding.measured = question.answer.cycles * cycle_ns;
    finding.low = question.answer.low_cycles * cycle_ns;
    finding.high = question.answer.high_cycles * cycle_ns;
    return finding;
  }

  [[nodiscard]] Property usable_l3() const {
    Property finding = inquiry_.open_finding("l3_usable", "bytes", l3_usable_);
    if (!l3_usable_.answered) return finding;
    std::vector<double> usable;
    LastCache ends = l3_usable_.answer;
    for (const Asked<LastCache>* const reading : {&l3_before_, &l3_usable_, &l3_after_}) {
      if (!reading->answered) continue;
      usable.push_back(static_cast<double>(reading->answer.usable_bytes));
      ends.low_bytes = std::min(ends.low_bytes, reading->answer.low_bytes);
      ends.high_bytes = std::max(ends.high_bytes, reading->answer.high_bytes);
    }
    finding.measured = median(usable);
    finding.low = static_cast<double>(ends.low_bytes);
    finding.high = static_cast<double>(ends.high_bytes);
    finding.is_range = true;
    return finding;
  }

  [[nodiscard]] std::vector<Property> findings() const {
    return {exact("line_size", "bytes", line_, line_.answer),
            exact("l1d_size", "bytes", l1d_, l1d_.answer.bytes()),
            exact("l1d_ways", "ways", l1d_, l1d_.answer.ways),
            exact("l1i_size", "bytes", l1i_, l1i_.answer.bytes()),
            exact("l1i_ways", "ways", l1i_, l1i_.answer.ways),
            exact("l2_size", "bytes", l2_, l2_.answer.bytes()),
            exact("l2_ways", "ways", l2_, l2_.answer.ways),
            usable_l3(),
            inquiry_.capacity_finding("entries", dtlb1_),
            inquiry_.capacity_finding("entries", dtlb2_),
            inquiry_.capacity_finding("entries", itlb1_),
            time(l1d_latency_),
            time(l2_latency_),
            time(l3_latency_),
            time(memory_latency_),
            time(dtlb1_miss_),
            time(dtlb2_miss_)};
  }

  Observer& observer_;
  Inquiry inquiry_;

  Asked<CacheShape> l1d_{{"l1d_size"}}, l1i_{{"l1i_size"}}, l2_{{"l2_size"}};
  Asked<std::size_t> line_{{"line_size"}};
  Asked<Capacity> dtlb1_{{"dtlb1_entries"}}, dtlb2_{{"dtlb2_entries"}}, itlb1_{{"itlb1_entries"}};
  BriefTime l1d_latency_{{{"l1d_latency"}}}, l2_latency_{{{"l2_latency"}}};
  BriefTime dtlb1_miss_{{{"dtlb1_miss"}}}, dtlb2_miss_{{{"dtlb2_miss"}}};
  Asked<Latency> l3_latency_{{"l3_latency"}}, memory_latency_{{"memory_latency"}};
  // It changes with what others do, so it is also read as early and as late as can be.
  Asked<LastCache> l3_usable_{{"l3_usable"}}, l3_before_, l3_after_;

  // An attempt at the L2 is long, and is already a vote among its colours.
  Ballot<CacheShape> l1d_votes_{3}, l1i_votes_{3}, l2_votes_{2};
  Ballot<std::size_t> line_votes_{3};
  CapacityBallot dtlb1_votes_, dtlb2_votes_, itlb1_votes_;
};

}  // namespace

Result detect(Observer& observer, const Listener& listener) {
  for (;;) {
    try {
      return Detection(observer, listener).run();
    } catch (const FalseCalm&) {
      observer.forget();
    }
  }
}

}  // namespace rib::probe
