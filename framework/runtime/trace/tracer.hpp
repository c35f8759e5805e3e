#pragma once

#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "runtime/trace/footprint.hpp"
#include "runtime/trace/own_memory.hpp"
#include "runtime/trace/stepper.hpp"

namespace rib::trace {

/// Gathers a footprint from calls that its owner makes. It goes on until further calls add nothing, since
/// each may touch other memory, as a look-up of random keys does.
class Tracer {
 public:
  /// The first call is cut short after `most_ns`.
  Tracer(double most_ns, bool stops_at_one, double ticks_per_ns)
      : most_ns_(most_ns), stops_at_one_(stops_at_one), ticks_per_ns_(ticks_per_ns) {}

  /// Lists the loaded files. It is the last thing to use malloc.
  void prepare();
  /// What the meter of the next call must read. Null when there is no need of another call.
  detail::Counters* next_call();

  [[nodiscard]] const Footprint& footprint() const { return footprint_; }
  /// Adds what only a reader of the footprint needs. It uses malloc.
  [[nodiscard]] std::string report(std::uint64_t other_threads);

 private:
  struct Seen {
    std::size_t place = 0;   ///< in the footprint's data
    std::uint64_t call = 0;  ///< the latest to touch it
  };
  struct Novelty {
    std::uint64_t lines = 0;
    std::uint64_t new_lines = 0;
  };

  void add_call();
  void add_access(const Steps::Entry& entry, std::uint64_t user, Novelty& novelty);
  [[nodiscard]] bool wants_call() const;
  [[nodiscard]] double elapsed_ns() const { return static_cast<double>(tick() - start_) / ticks_per_ns_; }
  void finish();

  double most_ns_;
  bool stops_at_one_;
  double ticks_per_ns_;
  Ticks start_ = 0;
  OwnMemory memory_;
  Footprint footprint_{memory_.get()};
  Steps steps_{memory_.get()};
  std::optional<Stepper> stepper_;
  std::pmr::unordered_set<std::uint64_t> instructions_{memory_.get()};
  std::pmr::unordered_map<std::uint64_t, std::uint64_t> code_lines_{memory_.get()};  ///< with the latest call
  std::pmr::unordered_map<std::uint64_t, Seen> data_lines_{memory_.get()};
  std::pmr::vector<Novelty> novelties_{memory_.get()};  ///< of each call
  std::uint64_t path_ = 0;
};

}  // namespace rib::trace
