#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rib::probe {

/// One quantity. It is undetermined exactly when `measured` is empty.
struct Property {
  std::string quantity;
  std::string unit;
  std::optional<double> measured;
  std::optional<double> low;  ///< a time's quartiles, or the ends of a range
  std::optional<double> high;
  std::optional<double> cycles;    ///< a time in core cycles
  std::optional<double> declared;  ///< filled in only after the search has ended
  std::string reason;              ///< why it is undetermined, or how it contradicts `declared`
  bool is_range = false;           ///< the truth lies, or moves, between `low` and `high`

  bool operator==(const Property&) const = default;
};

/// Is told all that one part of a probe has found so far, whenever that changes. It may be empty.
using Listener = std::function<void(std::span<const Property>)>;

/// Evidence: the time for one step of a walk, against the walk's extent.
struct Curve {
  struct Point {
    double extent = 0;
    double time = 0;  ///< in core cycles, unless the curve `is_in_ns`
    bool operator==(const Point&) const = default;
  };
  std::string name;
  std::vector<Point> points;

  /// The times of memory do not follow the core's clock.
  [[nodiscard]] bool is_in_ns() const { return name.ends_with("_ns"); }
  bool operator==(const Curve&) const = default;
};

/// The names of the curves, each with what its extent counts.
namespace curve {
inline constexpr std::string_view data_size = "data_size";           // bytes
inline constexpr std::string_view data_pages = "data_pages";         // pages, a line in each
inline constexpr std::string_view dense_pages = "dense_pages";       // pages, a word in each
inline constexpr std::string_view code_size = "code_size";           // bytes
inline constexpr std::string_view code_pages = "code_pages";         // pages, a jump in each
inline constexpr std::string_view block_pages = "block_pages";       // pages, a fenced block in each
inline constexpr std::string_view jump_row = "jump_row";             // jumps
inline constexpr std::string_view branch_period = "branch_period";   // branches
inline constexpr std::string_view nop_gap = "nop_gap";               // instructions from one load to another
inline constexpr std::string_view zeroing_gap = "zeroing_gap";       // the same
inline constexpr std::string_view fetch_size = "fetch_size";         // bytes; a step is 64 of them
inline constexpr std::string_view small_pages = "small_pages_ns";    // bytes
inline constexpr std::string_view huge_pages = "huge_pages_ns";      // the same
inline constexpr std::string_view under_reads = "under_reads_ns";    // bytes/ns of the other cores
inline constexpr std::string_view under_mix = "under_mix_ns";        // the same
inline constexpr std::string_view under_writes = "under_writes_ns";  // the same
inline constexpr std::string_view stride = "stride_ns";              // bytes from one load to the next
inline constexpr std::string_view streams = "streams_ns";            // streams
}  // namespace curve

struct Result {
  std::vector<Property> findings;
  std::vector<Curve> curves;
  double duration_ns = 0;
  double quiet_share = 0;  ///< of the checks for another thread on the core
  double core_ghz = 0;

  /// Null if there is no such quantity.
  [[nodiscard]] const Property* find(std::string_view quantity) const {
    for (const Property& finding : findings) {
      if (finding.quantity == quantity) return &finding;
    }
    return nullptr;
  }
  bool operator==(const Result&) const = default;
};

}  // namespace rib::probe
