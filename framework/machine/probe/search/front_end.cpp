#include "machine/probe/search/front_end.hpp"

#include <algorithm>
#include <new>
#include <system_error>

#include "machine/probe/search/ballot.hpp"
#include "machine/probe/search/inquiry.hpp"
#include "machine/probe/search/latencies.hpp"
#include "machine/probe/search/predictors.hpp"
#include "machine/probe/search/reorder_buffer.hpp"
#include "machine/probe/search/sweeps.hpp"
#include "machine/probe/search/tlbs.hpp"

namespace rib::probe {
namespace {

/// Bytes a cycle.
struct Rate {
  double measured = 0;
  double low = 0;
  double high = 0;
  bool is_range = false;
};

class FrontEnd {
 public:
  FrontEnd(const Result& geometry, Observer& observer, const Listener& listener)
      : geometry_(geometry),
        observer_(observer),
        inquiry_(observer, [this, &listener] { tell(listener, findings()); }) {}

  std::vector<Property> run() {
    inquiry_.take_turns([&] {
      attempt_rates();
      attempt_capacities();
    });
    complete_curve();
    return findings();
  }

 private:
  [[nodiscard]] Capacity known(std::string_view quantity) const {
    const Property& finding = *geometry_.find(quantity);
    if (!finding.measured) throw Hopeless("needs " + finding.quantity);
    return {static_cast<std::size_t>(*finding.measured), static_cast<std::size_t>(finding.low.value()),
            static_cast<std::size_t>(finding.high.value())};
  }

  void attempt_capacities() {
    Observer& o = observer_;
    inquiry_.ask(rob_, {}, [&] { return rob_votes_.cast(find_reorder_buffer(o)); });
    inquiry_.ask(btb_, {}, [&] { return btb_votes_.cast(find_btb_entries(o)); });
    inquiry_.ask(pattern_, {}, [&] { return pattern_votes_.cast(find_branch_pattern(o)); });
    inquiry_.ask(itlb2_, {}, [&] {
      const Capacity itlb1 = known("itlb1_entries");
      const std::size_t l2_bytes = known("l2_size").usable;
      return itlb2_votes_.cast(find_itlb2_entries(o, itlb1, l2_bytes, known("line_size").usable));
    });
  }

  void attempt_rates() {
    using enum Routine::Kind;
    inquiry_.ask(l1i_fetch_, {}, [&] { return l1i_rate(); });
    inquiry_.ask(l2_fetch_, {}, [&] { return rate(straight_code, known("l2_size").usable / 2); });
    inquiry_.ask(l3_fetch_, {}, [&] {
      const std::size_t usable_bytes = known("l3_usable").low;
      const std::size_t l2_bytes = known("l2_size").usable;
      if (usable_bytes < 2 * l2_bytes)
        throw Hopeless("too little of the L3 is usable to tell it from the L2");
      return rate(straight_code, std::clamp(usable_bytes / 2, 2 * l2_bytes, 4 * l2_bytes));
    });
    // Long enough for prefetchers to reach their pace.
    inquiry_.ask(memory_fetch_, {}, [&] { return rate(flushed_code, std::size_t{128} * 1024); });
  }

  Rate rate(Routine::Kind kind, std::size_t bytes) {
    const Latency byte = summarise([&] { return observer_.cycles({kind, bytes}, 2); });
    return {1 / byte.cycles, 1 / byte.high_cycles, 1 / byte.low_cycles};
  }

  /// No code shows the L1i alone. Little of it comes from a cache of decoded instructions, and dense code
  /// that overfills that cache waits for the decoders. What the L1i delivers lies between the two.
  Rate l1i_rate() {
    const std::size_t bytes = known("l1i_size").usable;
    const Rate decoded = rate(Routine::Kind::dense_code, bytes * 3 / 4);
    const Rate cached = rate(Routine::Kind::straight_code, bytes / 4);
    if (cached.measured < 1.05 * decoded.measured) return decoded;
    return {decoded.measured, decoded.low, cached.high, true};
  }

  void complete_curve() {
    const double l2_bytes = geometry_.find("l2_size")->measured.value_or(1 << 20);
    try {
      sweep_fetch(observer_, 4 * static_cast<std::size_t>(l2_bytes));
    } catch (const std::system_error&) {
      return;  // the findings already say what the system refused
    } catch (const std::bad_alloc&) {
      return;
    }
  }

  [[nodiscard]] Property rate_finding(const Asked<Rate>& question) const {
    Property finding = inquiry_.open_finding(std::string(question.name), "bytes/cycle", question);
    if (!question.answered) return finding;
    finding.measured = question.answer.measured;
    finding.low = question.answer.low;
    finding.high = question.answer.high;
    finding.is_range = question.answer.is_range;
    return finding;
  }

  [[nodiscard]] std::vector<Property> findings() const {
    return {inquiry_.capacity_finding("entries", btb_),
            inquiry_.capacity_finding("branches", pattern_),
            inquiry_.capacity_finding("entries", itlb2_),
            inquiry_.capacity_finding("entries", rob_),
            rate_finding(l1i_fetch_),
            rate_finding(l2_fetch_),
            rate_finding(l3_fetch_),
            rate_finding(memory_fetch_)};
  }

  const Result& geometry_;
  Observer& observer_;
  Inquiry inquiry_;

  Asked<Capacity> btb_{{"btb_entries"}}, pattern_{{"branch_pattern"}}, itlb2_{{"itlb2_entries"}},
      rob_{{"rob_entries"}};
  Asked<Rate> l1i_fetch_{{"l1i_fetch_bandwidth"}}, l2_fetch_{{"l2_fetch_bandwidth"}};
  Asked<Rate> l3_fetch_{{"l3_fetch_bandwidth"}}, memory_fetch_{{"memory_fetch_bandwidth"}};
  CapacityBallot btb_votes_, pattern_votes_, itlb2_votes_, rob_votes_;
};

std::vector<Property> front_end_in_true_calm(const Result& geometry, Observer& observer,
                                             const Listener& listener) {
  for (;;) {
    try {
      return FrontEnd(geometry, observer, listener).run();
    } catch (const FalseCalm&) {
      observer.forget();
    }
  }
}

}  // namespace

void add_front_end(Result& result, Observer& observer, const Listener& listener) {
  for (Property& finding : front_end_in_true_calm(result, observer, listener))
    result.findings.push_back(std::move(finding));
  for (Curve& curve : observer.curves()) {
    const auto old = std::ranges::find(result.curves, curve.name, &Curve::name);
    (old == result.curves.end() ? result.curves.emplace_back() : *old) = std::move(curve);
  }
  result.duration_ns = observer.elapsed_ns();
}

}  // namespace rib::probe
